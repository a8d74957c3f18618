//! `cargo bench --bench boost`: prints `BlockedFilter`'s ratios to Boost.Bloom, for tuning.

use std::{env, process::ExitCode};

use anyhow::{bail, ensure};
use bloomline_bench::options::{Effort, Request};
use bloomline_bench::{measure, scorecard};

fn main() -> ExitCode {
    bloomline_bench::run(|| {
        match Request::parse(env::args_os().skip(1), Effort::tuning())? {
            Request::Say(message) => println!("{message}"),
            Request::Redraw(_) => bail!("--redraw is for `--bench report`"),
            Request::Measure(options) => {
                ensure!(options.out.is_none(), "--out is for `--bench report`");
                for (caption, table) in scorecard::tables(&measure::run(&options)?) {
                    print!("\n{caption}\n{}", table.plain_text());
                }
            }
        }
        Ok(())
    })
}
