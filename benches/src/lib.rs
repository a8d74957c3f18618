//! Measures bloomline beside other Bloom filters. `docs/benchmarks.md` explains the method.
//!
//! [`keys`] and [`contenders`] feed a [`workload`]; [`measure`] turns workloads into [`data`];
//! [`report`] turns data, and nothing else, into pages and plots.

pub mod contenders;
pub mod data;
pub mod keys;
mod machine;
pub mod measure;
pub mod options;
pub mod report;
mod stats;
pub mod workload;

/// `cargo test --all-targets` runs benchmark binaries too, but without this flag.
pub fn is_cargo_bench() -> bool {
    std::env::args_os().any(|argument| argument == "--bench")
}
