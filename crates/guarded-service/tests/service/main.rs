//! Runs the real binary. Tests that need redis-server run with `--include-ignored`.

mod local;
mod redis;
mod support;
