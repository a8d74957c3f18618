//! Filter files in Guava's format.

use std::f64::consts::LN_2;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bloomline::plumbing::is_over_capacity;
use bloomline::{FileInfo, KeySettings, KeyType};
use bloomline_guava::{
    ByteArrayFunnel, Digest, Funnel as _, GuavaFilter, IntegerFunnel, LongFunnel, Plan,
    UnencodedCharsFunnel,
};

use super::destination::check_target;
use super::fill::fill;
use super::interface::{Built, FilterFile, LineFilter, Purpose};
use super::merging::WrongSize;
use super::sizing::Recipe;
use super::state::warn_of_overfill;
use crate::input::{Batch, Expect, Input, KeyRule};
use crate::report::Report;
use crate::{console, interrupt, quantity};

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Funnel {
    /// Funnels.stringFunnel(UTF_8)
    String,
    /// Funnels.unencodedCharsFunnel()
    Chars,
    /// Funnels.longFunnel()
    Long,
    /// Funnels.integerFunnel()
    Int,
    /// Funnels.byteArrayFunnel()
    Bytes,
}

impl Funnel {
    fn rule(self) -> KeyRule {
        let expect = match self {
            Self::String | Self::Chars => Expect::Utf8,
            Self::Long => Expect::Integer(i64::MIN.into()..=i64::MAX.into()),
            Self::Int => Expect::Integer(i32::MIN.into()..=i32::MAX.into()),
            Self::Bytes => Expect::Bytes,
        };
        let mut settings = KeySettings::default();
        if expect.is_value() {
            settings.key_type = KeyType::Integer;
        }
        KeyRule {
            expect,
            settings,
            ..KeyRule::default()
        }
    }

    fn digests(self, batch: &Batch) -> impl Iterator<Item = [u8; 16]> {
        batch
            .keys_iter()
            .map(move |key| self.digest(key.0).to_bytes())
    }

    fn digest(self, line: &[u8]) -> Digest {
        const ADMITTED: &str = "the funnel's rule admitted this line";
        let integer = || KeySettings::parse_integer(line).expect(ADMITTED);
        match self {
            Self::String | Self::Bytes => ByteArrayFunnel.digest(line),
            Self::Chars => UnencodedCharsFunnel.digest(str::from_utf8(line).expect(ADMITTED)),
            Self::Long => LongFunnel.digest(&integer().try_into().expect(ADMITTED)),
            Self::Int => IntegerFunnel.digest(&integer().try_into().expect(ADMITTED)),
        }
    }
}

/// The funnel of keys that are hashed already.
#[derive(PartialEq)]
struct Digested;

impl bloomline_guava::Funnel for Digested {
    type Key = [u8; 16];

    fn digest(&self, bytes: &[u8; 16]) -> Digest {
        Digest::from_bytes(*bytes)
    }
}

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Strategy {
    /// MURMUR128_MITZ_32
    Mitz32,
    /// MURMUR128_MITZ_64
    Mitz64,
}

pub struct Guava {
    filter: GuavaFilter<Digested>,
    funnel: Funnel,
    capacity: u64,
}

impl Guava {
    pub fn build(
        recipe: &Recipe,
        input: &Input,
        funnel: Funnel,
        strategy: Option<Strategy>,
    ) -> Result<Built> {
        ensure!(
            recipe.kind.is_none() && recipe.seed.is_none() && recipe.window.length.is_none(),
            "--kind, --seed and --window cannot be used with --format guava"
        );
        ensure!(
            recipe.layout.is_none(),
            "--layout cannot be used with --format guava"
        );
        let create = |capacity: u64| {
            let plan = Plan::new(capacity, recipe.fpp)?.with_strategy(match strategy {
                Some(Strategy::Mitz32) => bloomline_guava::Strategy::Mitz32,
                Some(Strategy::Mitz64) | None => bloomline_guava::Strategy::Mitz64,
            });
            Ok(Self {
                filter: plan.build(Digested)?,
                funnel,
                capacity,
            })
        };
        let hash = |batch: &_, digests: &mut Vec<_>| digests.extend(funnel.digests(batch));
        let insert = |guava: &mut Self, digests: &[_]| {
            guava.filter.insert_many(digests);
            Ok(())
        };
        fill(input, funnel.rule(), recipe.capacity, create, hash, insert)
    }

    pub fn load(path: &Path, funnel: Funnel) -> Result<Self> {
        let filter = match GuavaFilter::load(Digested, path) {
            Err(_) if path.is_file() && FileInfo::read(path).is_ok() => bail!(
                "{} is in bloomline's own format; leave out --format guava",
                path.display()
            ),
            loaded => loaded.with_context(|| path.display().to_string())?,
        };
        // The format records no capacity. This is the largest for which Guava rounds to this k.
        let capacity = filter.plan().bits() as f64 * LN_2 / (f64::from(filter.k()) - 0.5);
        Ok(Self {
            filter,
            funnel,
            capacity: capacity as u64,
        })
    }

    /// Loads a filter for a command that hashes no keys, so that any funnel will do.
    pub fn load_bits(path: &Path) -> Result<Self> {
        Self::load(path, Funnel::Bytes)
    }

    /// Checks the file, and reports its parameters and health.
    pub fn describe(path: &Path, report: &mut Report) -> Result<()> {
        let filter = Self::load_bits(path)?.filter;
        let (plan, health) = (filter.plan(), filter.health());
        report.text("format", "guava");
        report.text("strategy", plan.strategy());
        report.size(plan.size_in_bytes());
        report.count("bits", plan.bits());
        report.number("k", plan.k());
        match health.estimated_keys {
            Some(keys) => report.count("estimated_keys", keys),
            None => report.fact("estimated_keys", (), "unknown, as every bit is set"),
        }
        report.rate("fill_ratio", health.fill_ratio);
        report.rate("fpp", health.fpp);

        // The real rate may be over twice both Guava's figure and the rate that k was chosen for.
        let real = real_fpp(plan, health.fill_ratio);
        if real > 2.0 * health.fpp.max(0.5_f64.powf(plan.k().into())) {
            console::warn(format_args!(
                "Guava's hashing cannot keep a rate of {} in a filter of this size, so expect \
                 roughly {real:.0e}; bloomline's own format has no such limit",
                quantity::rate(health.fpp)
            ));
        }
        Ok(())
    }

    pub fn union(&mut self, other: &mut Self) -> Result<()> {
        match self.filter.union(&other.filter) {
            Err(error) if self.capacity != other.capacity => bail!(WrongSize(error.to_string())),
            united => united?,
        }
        ensure!(!self.is_overfull(), WrongSize::overfull());
        Ok(())
    }

    fn is_overfull(&self) -> bool {
        let plan = self.filter.plan();
        let is_over = |keys| is_over_capacity(keys as f64, self.capacity, plan.k(), plan.bits());
        self.filter.health().estimated_keys.is_none_or(is_over)
    }
}

/// Guava's figure takes a key's k bits to be independent. They are evenly spaced, so now and then
/// they fall on a few places, or on those of another key. The weights are fitted to simulated
/// filters of 64 to 9,600 bits, and are good for the order of magnitude.
fn real_fpp(plan: Plan, fill_ratio: f64) -> f64 {
    let (weight, reach) = match plan.strategy() {
        bloomline_guava::Strategy::Mitz32 => (4.0, plan.bits().min(1 << 31)),
        _ => (10.0, plan.bits()),
    };
    // Otherwise the hash's overflow breaks up the spacing.
    let weight = if reach.is_power_of_two() {
        4.0 * weight
    } else {
        weight
    };
    let (k, reach) = (f64::from(plan.k()), reach as f64);
    let fill = fill_ratio * plan.bits() as f64 / reach;
    (fill.powf(k) + weight * fill / (reach * k)).min(1.0)
}

impl LineFilter for Guava {
    fn rule(&self, _: Purpose) -> KeyRule {
        self.funnel.rule()
    }

    fn insert(&mut self, batch: &Batch) -> Result<()> {
        self.filter
            .insert_many(&Vec::from_iter(self.funnel.digests(batch)));
        Ok(())
    }

    fn contains(&mut self, batch: &Batch, answers: &mut [bool]) -> Result<()> {
        let digests = Vec::from_iter(self.funnel.digests(batch));
        self.filter.contains_many(&digests, answers);
        Ok(())
    }
}

impl FilterFile for Guava {
    fn save(&self, path: &Path) -> Result<()> {
        interrupt::put_off();
        check_target(path, || self.keys() == Some(0))?;
        self.filter
            .save(path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        if self.is_overfull() {
            warn_of_overfill(self.capacity, self.filter.health().fpp);
        }
        Ok(())
    }

    fn capacity(&self) -> u64 {
        self.capacity
    }

    fn keys(&self) -> Option<u64> {
        let health = self.filter.health();
        health.estimated_keys.filter(|_| health.fill_ratio < 0.99)
    }
}
