//! `bloomline redis`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bloomline_redis::RedisFilter;

use super::query::Selection;
use crate::filter::{FilterFile, KeyOptions, LineFilter, Native, Purpose, Remote};
use crate::input::Input;
use crate::lock::Lock;
use crate::report::Report;

/// Use a filter that a fleet shares through Redis or Valkey
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  export BLOOMLINE_REDIS_URL=redis://127.0.0.1:6379
  bloomline redis push banned.bloom --name banned
  echo spam@example.org | bloomline redis add --name banned
  bloomline redis query signups.txt --name banned
  bloomline redis pull -o banned.bloom --name banned")]
pub struct Redis {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    address: Address,
}

/// Global, so that they may come before the action or after it. Clap cannot also require them.
#[derive(clap::Args)]
#[command(next_help_heading = "Server (both are required)")]
struct Address {
    /// redis://[[user]:password@]host[:port][/database], or unix:///path; any node of a cluster
    #[arg(
        long,
        global = true,
        env = "BLOOMLINE_REDIS_URL",
        hide_env_values = true
    )]
    url: Option<String>,

    /// The filter's name on the server
    #[arg(long, global = true)]
    name: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create or replace the filter from a file; readers never see half of it
    Push {
        /// A blocked filter
        file: PathBuf,

        /// Keep the keys that are already on the server
        #[arg(long)]
        merge: bool,

        #[command(flatten)]
        keys: KeyOptions,
    },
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
    /// Show the filter's parameters and health
    Info {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

impl Redis {
    pub fn run(self) -> Result<ExitCode> {
        let url = &self
            .address
            .url
            .context("pass --url, or set BLOOMLINE_REDIS_URL")?;
        let name = &self
            .address
            .name
            .context("pass --name, the filter's name on the server")?;
        match self.action {
            Action::Push { file, merge, keys } => {
                let local = Native::load(&file, &keys)?;
                let blocked = local
                    .as_blocked()
                    .with_context(|| file.display().to_string())?;
                if merge {
                    let shared = RedisFilter::create(url, name, blocked.plan())?;
                    shared.union(blocked)?;
                    Remote::new(shared, &keys)?.warn_if_overfull()?;
                } else {
                    RedisFilter::push(url, name, blocked)?;
                }
            }
            Action::Pull { output } => {
                let _lock = Lock::acquire(&output)?;
                Native::from(RedisFilter::open(url, name)?.pull()?).save(&output)?;
            }
            Action::Add { input, keys } => {
                let mut filter = Remote::new(RedisFilter::open(url, name)?, &keys)?;
                filter.insert_all(&input, filter.rule(Purpose::Write))?;
                filter.warn_if_overfull()?;
            }
            Action::Query { selection, keys } => {
                return selection.run(&mut Remote::new(RedisFilter::open(url, name)?, &keys)?);
            }
            Action::Info { json } => {
                let mut report = Report::default();
                Remote::new(RedisFilter::open(url, name)?, &KeyOptions::default())?
                    .describe(&mut report)?;
                report.print(json)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
