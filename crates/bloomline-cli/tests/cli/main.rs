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
mod tables;
mod update;
