//! What is particular to the cuckoo filter.

mod capacity;
mod files;
mod multiset;
mod reference;
mod threads;
