//! From keys to hashes to answers, over any probe.

mod brief;
mod driver;
mod hashing;
#[cfg(feature = "rayon")]
pub(crate) mod parallel;
mod step;
mod stream;

pub(crate) use brief::{BriefStep, many_brief};
pub use driver::prehash;
pub(crate) use driver::{hash_seldom, many, one, one_seldom};
pub use step::assert_one_answer_each;
pub(crate) use step::{Answer, Batch, Prefetch, Step, unwanted};
pub(crate) use stream::{HELD, hold, in_batches, is_worth_holding, weight};
