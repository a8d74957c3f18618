//! Runs the real binary. Tests that need redis-server run with `--include-ignored`.

mod local;
mod redis;
#[allow(dead_code)] // A link to the Redis crate's, which uses more of it.
mod server;
mod support;
