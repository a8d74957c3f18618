//! The subcommands, a file each.

mod add;
mod build;
mod completions;
mod dedup;
mod info;
mod merge;
mod plan;
mod query;
mod redis;
mod remove;

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

/// Bloom filters for the shell: sets that take a few bits a key.
///
/// A filter finds the keys that were added. It wrongly reports other keys as present at a rate
/// that you choose, the false-positive probability (FPP).
#[derive(clap::Parser)]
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
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Plan(plan::Plan),
    Build(build::Build),
    Add(add::Add),
    Remove(remove::Remove),
    Query(query::Query),
    Dedup(dedup::Dedup),
    Merge(merge::Merge),
    Info(info::Info),
    Redis(redis::Redis),
    Completions(completions::Completions),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Plan(command) => command.run()?,
            Command::Build(command) => command.run()?,
            Command::Add(command) => command.run()?,
            Command::Remove(command) => command.run()?,
            Command::Query(command) => return command.run(),
            Command::Dedup(command) => command.run()?,
            Command::Merge(command) => command.run()?,
            Command::Info(command) => command.run()?,
            Command::Redis(command) => return command.run(),
            Command::Completions(command) => command.run(Cli::command())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
