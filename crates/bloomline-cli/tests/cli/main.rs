//! Runs the real binary, each test in a folder of its own.

mod build;
mod dedup;
mod guava;
mod keys;
mod lines;
mod merge;
mod pipes;
mod plan;
mod redis;
mod sandbox;
#[allow(dead_code)] // A link to the Redis crate's, which uses more of it.
mod server;
mod tables;
mod update;
