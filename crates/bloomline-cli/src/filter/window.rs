//! The flags that give a new filter a window of time.

use std::time::Duration;

use anyhow::{Result, ensure};
use bloomline::{Ability, Builder, DynFilter, FilterKind};

use crate::quantity;

#[derive(clap::Args, Clone, Copy, Default)]
pub struct WindowOptions {
    /// Keep each key for this long, such as 24h, and then forget it; the capacity is for one window
    #[arg(long = "window", value_name = "TIME", value_parser = quantity::parse_window)]
    pub length: Option<Duration>,

    /// A key may stay one part in N - 1 longer than the window; each bucket takes memory [default: 5]
    #[arg(long, value_name = "N", requires = "length")]
    pub buckets: Option<u32>,
}

impl WindowOptions {
    /// A builder with this window, if there is one. Every bucket gets the whole `capacity`, as all
    /// the keys of a window may come at once.
    pub fn builder(self, kind: Option<FilterKind>, capacity: u64) -> Result<Builder<DynFilter>> {
        let mut builder = DynFilter::builder(capacity);
        if let Some(kind) = kind {
            let lacks_window = kind.can(Ability::Expire) && self.length.is_none();
            ensure!(!lacks_window, "--kind {kind} needs a --window");
            builder = builder.kind(kind);
        }
        if let Some(length) = self.length {
            builder = builder.set("window", &length.as_secs().to_string())?;
        }
        Ok(self
            .buckets
            .into_iter()
            .fold(builder, Builder::<DynFilter>::buckets))
    }
}
