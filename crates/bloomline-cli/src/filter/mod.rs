//! Filters in files of any format and in Redis, behind what the commands need of them.

mod advice;
mod destination;
mod fill;
mod flags;
mod guava;
mod interface;
mod keyed;
mod keys;
mod merging;
mod native;
mod remote;
mod sizing;
mod state;
mod window;

pub use advice::warn_if_growth_ends;
pub use destination::lock;
pub use flags::{FileOptions, FormatOptions};
pub use guava::{Guava, Strategy};
pub use interface::{FilterFile, LineFilter, Purpose};
pub use keys::{KeyOptions, rule_for};
pub use merging::Merging;
pub use native::Native;
pub use remote::Remote;
pub use sizing::{DEDUP_FPP, DEFAULT_FPP, Recipe, kind_parser, parse_seed};
pub use window::WindowOptions;
