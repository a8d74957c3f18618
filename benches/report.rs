//! `cargo bench --bench report`: measures every contender and writes the report.

use std::{env, process::ExitCode};

use anyhow::Result;
use bloomline_bench::options::{Purpose, Request};
use bloomline_bench::{data::Data, measure, report};

fn main() -> ExitCode {
    bloomline_bench::run(run)
}

fn run() -> Result<()> {
    let (data, out) = match Request::parse(env::args_os(), Purpose::Report)? {
        Request::Say(message) => {
            println!("{message}");
            return Ok(());
        }
        Request::Redraw(directory) => (Data::read(&directory)?, Some(directory)),
        Request::Measure(options) => {
            options.out.as_deref().map(report::claim).transpose()?;
            let data = measure::run(&options)?;
            print!("{}", report::for_terminal(&data, !options.only.is_empty()));
            (data, options.out)
        }
    };
    if let Some(directory) = out {
        report::publish(&data, &directory)?;
        let (page, plots) = (directory.join("index.html"), directory.join("plots"));
        println!(
            "Wrote {}, with its plots in {}",
            page.display(),
            plots.display()
        );
    }
    Ok(())
}
