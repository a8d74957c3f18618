//! Measures bloomline beside other Bloom filters. `docs/benchmarks.md` explains the method.
//!
//! [`keys`] and [`contenders`] feed a [`workload`]; [`measure`] turns workloads into [`data`];
//! [`report`] turns data, and nothing else, into pages and plots.

pub mod contenders;
pub mod data;
pub mod effort;
pub mod keys;
mod machine;
pub mod measure;
pub mod options;
mod pages;
pub mod report;
pub mod stats;
mod text;
pub mod workload;

use std::process::ExitCode;

use data::Data;
use options::{Purpose, Request};

/// `cargo test --all-targets` runs benchmark binaries too, but without this flag.
pub fn is_cargo_bench() -> bool {
    std::env::args_os().any(|argument| argument == "--bench")
}

/// The `report` and `boost` benchmarks.
pub fn main(purpose: Purpose) -> ExitCode {
    if is_cargo_bench()
        && let Err(error) = run(purpose)
    {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(purpose: Purpose) -> anyhow::Result<()> {
    let (data, out) = match Request::parse(std::env::args_os(), purpose)? {
        Request::Say(message) => {
            println!("{message}");
            return Ok(());
        }
        Request::Redraw(directory) => (Data::read(&directory)?, Some(directory)),
        Request::Measure(options) => {
            options.out.as_deref().map(report::claim).transpose()?;
            let data = measure::run(&options)?;
            match purpose {
                Purpose::Report => print!("{}", report::for_terminal(&data, options.is_whole())),
                Purpose::Tuning => print!("{}", report::comparisons(&data)),
            }
            (data, options.out)
        }
    };
    if let Some(directory) = out {
        report::publish(&data, &directory)?;
        println!("\nThe plots are in {}", directory.join("plots").display());
        println!("The report is {}", directory.join("index.html").display());
    }
    Ok(())
}
