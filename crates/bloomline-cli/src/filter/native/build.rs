//! Fills a new filter from a list.

use std::env;

use anyhow::{Result, anyhow};
use bloomline::plumbing::{StaticSpool, prehash};
use bloomline::{Builder, DynFilter, Error, FilterKind, Key, Prehashed};

use crate::console::Progress;
use crate::filter::fill::fill;
use crate::filter::interface::{Built, Purpose};
use crate::filter::keyed::{Operation, Store};
use crate::filter::keys::{KeyOptions, rule_for};
use crate::filter::native::Native;
use crate::filter::sizing::Recipe;
use crate::input::{Batch, Input, KeyRule};

impl Native {
    pub fn build(recipe: &Recipe, input: &Input, keys: &KeyOptions) -> Result<Built> {
        let builder = |capacity: u64| {
            let builder = recipe.window.builder(recipe.kind, capacity)?;
            let builder = builder
                .fpp(recipe.fpp)
                .seed(recipe.seed.unwrap_or_default());
            let builder = recipe.layout.into_iter().fold(builder, Builder::layout);
            anyhow::Ok(builder.key_settings(keys.for_new_filter()))
        };
        let rule = rule_for(keys.for_new_filter(), Purpose::Write);
        if recipe.kind == Some(FilterKind::Static) {
            // A spool would take no notice of options that the kind cannot have.
            builder(1)?.plan()?;
            return build_static(builder(1)?, input, rule);
        }
        let create = |capacity| Self::create(builder(capacity)?.plan()?);
        // A filter for one key hashes as any other does, and refuses a bad rate before the list is used up.
        let hasher = builder(recipe.capacity.unwrap_or(1))?.plan()?.hasher();
        let hash = |batch: &Batch, hashes: &mut Vec<_>| {
            let keys = batch.keys_iter();
            hashes.extend(keys.map(|key| key.hash_key(&hasher).to_le_bytes()));
        };
        fill(input, rule, recipe.capacity, create, hash, |new, hashes| {
            let hashes = hashes.iter().copied().map(u64::from_le_bytes);
            let hashes = Vec::from_iter(hashes.map(Prehashed));
            new.store.apply(Operation::Insert, &hashes, &mut [])
        })
    }
}

fn build_static(builder: Builder<DynFilter>, input: &Input, rule: KeyRule) -> Result<Built> {
    let advise = |error| match error {
        Error::Io(error) => anyhow!("{error}; TMPDIR names another folder"),
        error => error.into(),
    };
    let mut spool = StaticSpool::new(builder, env::temp_dir())?;
    let (hasher, mut hashes) = (spool.hasher(), Vec::new());
    let keys = input.for_each_batch("Reading", rule, |batch| {
        hashes.resize(batch.len(), Prehashed(0));
        prehash(&hasher, &batch.keys(), &mut hashes);
        spool.extend(&hashes).map_err(advise)
    })?;
    let progress = Progress::of_work("Building");
    let filter = (spool.build(|done, total| progress.set(done, total))).map_err(advise)?;
    Ok((Box::new(Native::of(filter.into())?), keys))
}
