//! Filters in files of either format and in Redis, behind what the commands need of them.

mod advice;
mod format;
mod guava;
mod interface;
mod keyed;
mod keys;
mod native;
mod remote;
mod sizing;
mod state;

pub use advice::{explain, warn_if_growth_ends};
pub use format::{FileOptions, Format, FormatName, FormatOption};
pub use guava::{Funnel, Guava, Strategy};
pub use interface::{FilterFile, LineFilter, Purpose, lock};
pub use keys::{KeyOptions, rule_for};
pub use native::Native;
pub use remote::Remote;
pub use sizing::{DEDUP_FPP, DEFAULT_FPP, KINDS, kind_parser, parse_seed};
