//! What is particular to the cuckoo filter.

mod capacity;
mod files;
mod multiset;
pub mod reference;
mod threads;
