//! The `bloomline` command: plan, build, query and de-duplicate with Bloom filters.

mod commands;
mod console;
mod dedup;
mod filter;
mod input;
mod interrupt;
#[cfg(unix)]
mod memory;
mod quantity;
mod report;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let command = commands::Cli::parse();
    match interrupt::heed_signals().and_then(|()| command.run()) {
        Ok(status) => {
            interrupt::deliver();
            status
        }
        Err(error) if error.is::<console::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            console::tell(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
