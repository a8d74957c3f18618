//! `bloomline redis`

mod address;
mod create;
mod dedup;
mod push;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bloomline_redis::RedisFilter;

use super::query::Selection;
use crate::console;
use crate::filter::{FilterFile, KeyOptions, LineFilter, Native, Remote, lock};
use crate::input::Input;
use crate::report::Report;
use address::Address;

/// Use a filter that a fleet shares through Redis or Valkey
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  export BLOOMLINE_REDIS_URL=redis://127.0.0.1:6379
  bloomline redis push banned.bloom --name banned
  echo spam@example.org | bloomline redis add --name banned
  bloomline redis query signups.txt --name banned
  bloomline redis pull -o banned.bloom --name banned
  tail -f urls.log | bloomline redis dedup --name seen -n 10M --ttl 24h")]
pub struct Redis {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    address: Address,
}

#[derive(clap::Subcommand)]
enum Action {
    Create(create::Create),
    Push(push::Push),
    /// Save the filter to a file
    Pull {
        /// The filter file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Add keys; those before an error stay in, and adding them again is harmless
    Add {
        #[command(flatten)]
        input: Input,

        #[command(flatten)]
        keys: KeyOptions,
    },
    /// Print the lines that may be in the filter, and exit as grep does
    Query {
        #[command(flatten)]
        selection: Selection,

        #[command(flatten)]
        keys: KeyOptions,
    },
    Dedup(dedup::Dedup),
    /// Show the filter's parameters and health
    Info(Report),
    /// Print the name of every filter on the server
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove the filter, and any shards of that name that were left behind
    Delete,
}

impl Redis {
    pub fn run(self) -> Result<ExitCode> {
        let address = &self.address;
        match self.action {
            Action::Create(command) => command.run(address)?,
            Action::Push(command) => command.run(address)?,
            Action::Pull { output } => {
                let _lock = lock(&output)?;
                Native::of(address.open()?.pull()?.into())?.save(&output)?;
            }
            Action::Add { input, keys } => {
                let mut filter = Remote::over(address.open()?, &keys)?;
                filter.insert_all(&input)?;
                filter.warn_if_overfull()?;
            }
            Action::Query { selection, keys } => {
                return selection.run(&mut Remote::over(address.open()?, &keys)?);
            }
            Action::Dedup(command) => command.run(address)?,
            Action::Info(mut report) => {
                Remote::over(address.open()?, &KeyOptions::default())?.describe(&mut report)?;
                report.print()?;
            }
            Action::List { json } => list(address, json)?,
            Action::Delete => {
                let (server, name) = (address.server()?, address.name()?);
                ensure!(
                    RedisFilter::purge(server, name)?,
                    "Redis has no filter named {name:?}"
                );
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(address: &Address, json: bool) -> Result<()> {
    ensure!(
        address.name().is_err(),
        "list shows every filter; leave out --name, or use info"
    );
    let names = RedisFilter::list(address.server()?)?;
    if json {
        return console::print(format_args!("{:#}", serde_json::Value::from(names)));
    }
    (names.iter()).try_for_each(|name| console::print(console::one_line(name)))
}
