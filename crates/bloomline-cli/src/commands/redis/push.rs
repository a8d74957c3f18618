//! `bloomline redis push`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bloomline::BlockedFilter;
use bloomline_redis::{Error, RedisFilter};

use super::address::Address;
use super::create;
use crate::filter::{KeyOptions, Native};
use crate::quantity;

/// Create or replace the filter from a file; readers never see half of it
#[derive(clap::Args)]
pub struct Push {
    /// A blocked filter
    file: PathBuf,

    /// Keep the keys that are already on the server
    #[arg(long)]
    merge: bool,

    /// With --merge, store the file if there is no filter yet
    #[arg(long, requires = "merge")]
    create: bool,

    /// Redis deletes the filter after this long, such as 24h [default: when it would have before]
    #[arg(long, value_name = "TIME", value_parser = quantity::parse_duration)]
    #[arg(conflicts_with = "merge")]
    ttl: Option<Duration>,

    #[command(flatten)]
    keys: KeyOptions,
}

impl Push {
    pub fn run(self, address: &Address) -> Result<()> {
        let mut local = Native::load(&self.file, &self.keys)?;
        local.store_key_type("the filter in Redis")?;
        let is_blank = local.store.is_blank();
        let local = &BlockedFilter::try_from(local.store.into_owned()?)
            .with_context(|| self.file.display().to_string())?;
        let (server, name) = (&address.server()?, address.name()?);
        if self.create && RedisFilter::push_if_absent(server, name, local)?.is_some() {
            return Ok(());
        }
        if self.merge {
            return match RedisFilter::open(server, name) {
                Err(error @ Error::NotFound { .. }) => bail!(
                    "{error}; if it was lost, push a complete filter without --merge, and if this \
                     file is the first part, add --create"
                ),
                shared => Ok(shared?.union(local)?),
            };
        }
        if is_blank {
            match RedisFilter::open(server, name).and_then(|shared| shared.health()) {
                Err(Error::NotFound { .. }) => {
                    return create::create(address, local.plan(), self.ttl).map(drop);
                }
                health => ensure!(health?.fill_ratio == 0.0, bloomline::Error::WouldLoseKeys),
            }
        }
        match self.ttl {
            Some(ttl) => RedisFilter::push_with_ttl(server, name, local, ttl)?,
            None => RedisFilter::push(server, name, local)?,
        };
        Ok(())
    }
}
