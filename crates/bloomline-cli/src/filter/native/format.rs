//! Building, opening and merging files in bloomline's own format.

use std::env;
use std::path::Path;

use anyhow::{Result, anyhow};
use bloomline::plumbing::{StaticSpool, prehash};
use bloomline::{Builder, DynFilter, Error, FileInfo, FilterKind, Key, MaybeMapped, Prehashed};

use super::Native;
use crate::console::Progress;
use crate::filter::format::Format;
use crate::filter::interface::{Built, FilterFile, LineFilter, Purpose};
use crate::filter::keys::{KeyOptions, rule_for};
use crate::filter::merging::Merging;
use crate::filter::sizing::Recipe;
use crate::filter::state::{describe_health, describe_plan};
use crate::input::{Input, KeyRule};
use crate::report::Report;
use crate::spool::Spool;

pub struct NativeFormat<'a>(pub &'a KeyOptions);

impl Format for NativeFormat<'_> {
    fn load(&self, path: &Path) -> Result<Box<dyn FilterFile>> {
        Ok(Box::new(Native::load(path, self.0)?))
    }

    #[allow(unsafe_code)]
    fn map(&self, path: &Path) -> Result<Box<dyn LineFilter>> {
        // SAFETY: bloomline replaces a file and never writes into it. `--mmap` says that its user
        // must keep other programs from doing so.
        let mapped = unsafe { MaybeMapped::map(path, false) };
        Ok(Box::new(Native::opened(path, mapped, self.0)?))
    }

    fn describe(&self, path: &Path, report: &mut Report) -> Result<()> {
        let filter = Native::load(path, self.0)?.store;
        let health = filter.health();
        report.text("format", "bloomline");
        report.text("kind", filter.kind());
        report.size(filter.size_in_bytes() as u64);
        describe_plan(filter.plan(), filter.capacity(), report);
        describe_health(health, report);
        report.flag("uneven", health.uneven);
        // A pipe is used up by now.
        if path.is_file() {
            let header = FileInfo::read(path)?;
            report.number("format_version", header.version);
            report.text("checksum", format_args!("{:08x}", header.checksum));
        }
        Ok(())
    }

    fn build(&self, recipe: &Recipe, input: &Input) -> Result<Built> {
        if recipe.kind == Some(FilterKind::Static) {
            return self.build_static(recipe, input);
        }
        let create = |capacity| Native::create(self.builder(recipe, capacity).plan()?);
        if let Some(built) = recipe.fill(input, self.rule(), create)? {
            return Ok(built);
        }
        // A filter for one key hashes as any other does, and refuses a bad rate before the list is used up.
        let hasher = self.builder(recipe, 1).plan()?.hasher();
        let spool = Spool::fill(input, self.rule(), |batch, hashes| {
            let keys = batch.keys_iter();
            hashes.extend(keys.map(|key| key.hash_key(&hasher).to_le_bytes()));
        })?;
        let (mut filter, keys) = (create(spool.count)?, spool.count);
        spool.drain(|hashes| {
            let hashes = hashes
                .iter()
                .map(|&hash| Prehashed(u64::from_le_bytes(hash)));
            filter.insert_hashes(&Vec::from_iter(hashes))
        })?;
        Ok((Box::new(filter), keys))
    }

    fn merge(&self, files: &Merging) -> Result<Box<dyn FilterFile>> {
        files.fold(
            |path| Native::load(path, self.0),
            |merged, other| merged.merge(other, files.intersect),
        )
    }
}

impl NativeFormat<'_> {
    fn build_static(&self, recipe: &Recipe, input: &Input) -> Result<Built> {
        let advise = |error| match error {
            Error::Io(error) => anyhow!("{error}; TMPDIR names another folder"),
            error => error.into(),
        };
        let mut spool = StaticSpool::new(self.builder(recipe, 1), env::temp_dir())?;
        let hasher = spool.hasher();
        let (mut hashes, mut keys) = (Vec::new(), 0);
        input.for_each_batch("Reading", self.rule(), |batch| {
            hashes.resize(batch.len(), Prehashed(0));
            prehash(&hasher, &batch.keys(), &mut hashes);
            keys += batch.len() as u64;
            spool.extend(&hashes).map_err(advise)
        })?;
        let progress = Progress::of_work("Building");
        let filter = (spool.build(|done, total| progress.set(done, total))).map_err(advise)?;
        Ok((Box::new(Native::of(filter.into())?), keys))
    }

    fn rule(&self) -> KeyRule {
        rule_for(self.0.for_new_filter(), Purpose::Write)
    }

    fn builder(&self, recipe: &Recipe, capacity: u64) -> Builder<DynFilter> {
        DynFilter::builder(capacity.max(1))
            .kind(recipe.kind.unwrap_or(FilterKind::Blocked))
            .fpp(recipe.fpp)
            .seed(recipe.seed.unwrap_or_default())
            .key_settings(self.0.for_new_filter())
    }
}
