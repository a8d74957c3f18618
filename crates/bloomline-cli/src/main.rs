//! The `bloomline` command: plan, build, query and de-duplicate with Bloom filters.

mod commands;
mod console;
mod dedup;
mod filter;
mod input;
mod interrupt;
mod quantity;
mod report;
mod spool;

use std::process::ExitCode;

use clap::Parser;

/// Bloom filters for the shell: sets that take a few bits a key.
///
/// A filter finds the keys that were added. It wrongly reports other keys as present at a rate
/// that you choose, the false-positive probability (FPP).
#[derive(Parser)]
#[command(
    name = "bloomline",
    version,
    after_help = "\
Examples:
  bloomline plan --capacity 10M --fpp 0.1%
  bloomline build banned.txt -o banned.bloom
  bloomline query banned.bloom signups.txt
  tail -f urls.log | bloomline dedup

Exit status: 0 on success, 1 if a query selects no line, 2 on an error."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    match interrupt::heed_signals().and_then(|()| command.run()) {
        Ok(status) => status,
        Err(error) if error.is::<console::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            console::tell(filter::explain(&error));
            ExitCode::from(2)
        }
    }
}
