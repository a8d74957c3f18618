//! `bloomline redis push`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use bloomline::{BlockedFilter, FilterKind};
use bloomline_redis::{RedisFilter, Server};

use super::address::Address;
use super::ttl;
use crate::console;
use crate::filter::{KeyOptions, Native, Remote};

/// Create or replace the filter from a file; readers never see half of it
#[derive(clap::Args)]
pub struct Push {
    /// A blocked filter
    file: PathBuf,

    /// Keep the keys that are already on the server
    #[arg(long)]
    merge: bool,

    /// Redis deletes the filter after this long, such as 24h [default: when it would have before]
    #[arg(long, value_name = "TIME", value_parser = ttl::parse, conflicts_with = "merge")]
    ttl: Option<Duration>,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Push {
    pub fn run(self, address: &Address) -> Result<()> {
        let (server, name) = (&address.server()?, address.name()?);
        let mut local = Native::load(&self.file, &self.keys)?;
        let kind = local.store.kind();
        ensure!(
            kind == FilterKind::Blocked,
            "{}: this is a {kind} filter; build it with --kind blocked",
            self.file.display()
        );
        local.store_key_type("the filter in Redis");
        let blocked = &BlockedFilter::try_from(local.store)?;
        if self.merge {
            Remote::new(merge(server, name, blocked)?, &self.keys)?.warn_if_overfull()?;
        } else if let Some(ttl) = self.ttl {
            RedisFilter::push_with_ttl(server, name, blocked, ttl)?;
        } else {
            RedisFilter::push(server, name, blocked)?;
        }
        Ok(())
    }
}

fn merge(server: &Server, name: &str, local: &BlockedFilter) -> Result<RedisFilter> {
    if let Some(created) = RedisFilter::push_if_absent(server, name, local)? {
        console::warn(format_args!(
            "there was no filter named {name:?} to merge into, so this made a new filter with only \
             the file's keys; if Redis has lost an earlier one, push a complete filter"
        ));
        return Ok(created);
    }
    let shared = RedisFilter::open(server, name)?;
    shared.union(local)?;
    Ok(shared)
}
