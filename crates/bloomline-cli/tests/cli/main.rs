//! Runs the real binary, each test in a folder of its own.

mod build;
#[cfg(unix)]
mod checkpoints;
mod compressed;
mod dedup;
mod fields;
mod files;
mod guava;
mod hints;
mod json;
mod keys;
mod lines;
mod merge;
mod pipes;
mod plan;
mod redis;
mod redis_dedup;
mod replacing;
mod sandbox;
#[allow(dead_code)] // A link to the Redis crate's, which uses more of it.
mod server;
mod service;
#[cfg(unix)]
mod signals;
mod static_filter;
mod tables;
mod update;
mod windows;
mod written_tables;
