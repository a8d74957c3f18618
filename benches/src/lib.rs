//! Measures bloomline beside other Bloom filters. `docs/benchmarks.md` explains the method.
//!
//! [`keys`] and [`contenders`] feed a [`workload`]; [`measure`] turns workloads into [`data`];
//! [`report`] turns data, and nothing else, into pages and plots.
#![cfg_attr(not(feature = "report"), allow(dead_code))]

pub mod contenders;
pub mod data;
pub mod effort;
pub mod keys;
mod machine;
pub mod measure;
pub mod options;
#[cfg(feature = "report")]
pub mod report;
pub mod scorecard;
mod stats;
pub mod table;
mod text;
pub mod workload;

use std::process::ExitCode;

/// `cargo test --all-targets` runs benchmark binaries too, but without this flag.
pub fn is_cargo_bench() -> bool {
    std::env::args_os().any(|argument| argument == "--bench")
}

/// Runs a benchmark's `main` under `cargo bench`, and prints its error.
pub fn run(main: fn() -> anyhow::Result<()>) -> ExitCode {
    if is_cargo_bench()
        && let Err(error) = main()
    {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
