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

#[derive(clap::Subcommand)]
pub enum Command {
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

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Plan(command) => command.run()?,
            Self::Build(command) => command.run()?,
            Self::Add(command) => command.run()?,
            Self::Remove(command) => command.run()?,
            Self::Query(command) => return command.run(),
            Self::Dedup(command) => command.run()?,
            Self::Merge(command) => command.run()?,
            Self::Info(command) => command.run()?,
            Self::Redis(command) => return command.run(),
            Self::Completions(command) => command.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
