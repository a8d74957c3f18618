//! The manual's Rust blocks, as doctests that the build script gathers.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
