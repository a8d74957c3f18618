//! `cargo bench --bench boost`: prints `BlockedFilter`'s speed beside its targets, for tuning.

use std::{env, process::ExitCode};

use anyhow::{bail, ensure};
use bloomline_bench::data::Section;
use bloomline_bench::measure;
use bloomline_bench::options::{Purpose, Request};
use bloomline_bench::scorecard::{self, Yardstick};

fn main() -> ExitCode {
    bloomline_bench::run(|| {
        let mut options = match Request::parse(env::args_os(), Purpose::Tuning)? {
            Request::Measure(options) => options,
            Request::Redraw(_) => bail!("--redraw is for `--bench report`"),
            Request::Say(message) => {
                println!("{message}");
                return Ok(());
            }
        };
        ensure!(options.out.is_none(), "--out is for `--bench report`");
        let data = measure::run(&options)?;

        // Its filters have a size of their own, and so a table of their own.
        options.only.retain(|&section| section != Section::Across);
        let mut tables = vec![("The filters behind the lookups", scorecard::filters(&data))];
        for sections in [&options.only[..], &[Section::Across]] {
            tables.extend(
                Yardstick::ALL.map(|each| (each.caption(), each.table(&data, sections, true))),
            );
        }
        for (caption, table) in tables.iter().filter(|(_, table)| !table.is_empty()) {
            print!("\n{caption}\n{}", table.plain_text());
        }
        println!("\nKernel: {}. Targets are in brackets.", options.kernel);
        Ok(())
    })
}
