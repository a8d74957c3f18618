//! bloomline's filters, used through the public API as any other crate would.

use bloomline::kind::{Concurrent, Fixed, Kind, Layout, Rotating, Scalable, Shared};
use bloomline::{Builder, Filter, Kernel, Plan, RotatingFilter, TeachingFilter};

use super::{Adapted, Adapter, Built, Call, Facts, Size, Spec, Subject, built};
use crate::keys::{AnyKey, Keys};

/// A scalable filter starts this many times too small, so that it has to grow.
const SCALABLE_GROWTH: u64 = 15;
const ROTATING_BUCKETS: u32 = 4;
const TEACHING_K: u32 = 3;

/// One of our filters, and the way to write to its kind.
struct Ours<K: Kind, W = ()> {
    filter: Filter<K>,
    writer: W,
}

/// The part of [`Adapter`] that differs between kinds.
trait Writes {
    /// Whether the filter's plan describes all of it, and not one layer or bucket.
    const PLANNED: bool = true;

    fn add(&mut self, key: &impl AnyKey);
    fn add_many(&mut self, keys: &[impl AnyKey]);
    fn empty(&mut self);
    fn add_shared(&self, _keys: &[impl AnyKey], _call: Call) {
        unreachable!("only shared contenders are given to several writers");
    }
}

impl<K: Kind, W: Send + Sync> Adapter for Ours<K, W>
where
    Self: Writes,
{
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        self.add(key);
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        self.filter.contains(key)
    }

    fn clear(&mut self) {
        self.empty();
    }

    fn facts(&self) -> Facts {
        let facts = Facts::of_bits(self.filter.size_in_bytes() as u64 * 8, self.filter.k());
        Facts {
            batches: true,
            ..facts
        }
    }

    fn model(&self, keys: u64) -> Option<f64> {
        Self::PLANNED.then(|| self.filter.plan().fpp_at(keys))
    }

    #[inline(always)]
    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        self.add_many(keys);
    }

    #[inline(always)]
    fn contains_many(&self, keys: &[impl AnyKey], answers: &mut [bool]) {
        self.filter.contains_many(keys, answers);
    }

    fn insert_shared(&self, keys: &[impl AnyKey], call: Call) {
        self.add_shared(keys, call);
    }

    fn set_kernel(&mut self, kernel: Kernel) {
        self.filter.set_kernel(kernel);
    }
}

/// `None` if the kind refuses the spec, as it does a rate that it can't reach.
fn plan<K: Kind>(builder: Builder<Filter<K>>, spec: &Spec) -> Option<Plan<Filter<K>>> {
    let builder = match spec.size {
        Size::Fpp(fpp) => builder.fpp(fpp),
        Size::BitsPerKey(bits) => builder.bits_per_key(bits),
    };
    match spec.k {
        Some(k) => builder.k(k).plan().ok(),
        None => builder.plan().ok(),
    }
}

fn planned<K: Kind>(spec: &Spec) -> Built
where
    Ours<K>: Writes,
{
    let Some(plan) = plan(Filter::<K>::builder(spec.capacity), spec) else {
        return Ok(None);
    };
    built(Ours {
        filter: plan.build()?,
        writer: (),
    })
}

/// `BlockedFilter`, which is also timed through the calls that take iterators.
struct Blocked(Adapted<Ours<Fixed<bloomline::kind::Blocked>>>);

pub fn blocked(spec: &Spec) -> Built {
    blocked_from(Filter::builder(spec.capacity), spec)
}

pub fn quick(spec: &Spec) -> Built {
    blocked_from(Filter::builder(spec.capacity).quick_integers(), spec)
}

fn blocked_from(builder: Builder<bloomline::BlockedFilter>, spec: &Spec) -> Built {
    let Some(plan) = plan(builder, spec) else {
        return Ok(None);
    };
    let filter = plan.build()?;
    Ok(Some(Box::new(Blocked(Adapted(Ours {
        filter,
        writer: (),
    })))))
}

impl Subject for Blocked {
    fn insert(&mut self, keys: Keys, call: Call) {
        let filter = &mut self.0.0.filter;
        match (call, keys) {
            (Call::Extend, Keys::Integers(keys)) => filter.extend(keys),
            (Call::Extend, Keys::Texts(keys)) => filter.extend(keys),
            _ => self.0.insert(keys, call),
        }
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        self.0.contains(keys, call, answers);
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn facts(&self) -> Facts {
        self.0.facts()
    }

    fn model(&self, keys: u64) -> Option<f64> {
        self.0.model(keys)
    }

    fn set_kernel(&mut self, kernel: Kernel) {
        self.0.set_kernel(kernel);
    }
}

pub fn fixed<L: Layout>(spec: &Spec) -> Built {
    planned::<Fixed<L>>(spec)
}

impl<L: Layout> Writes for Ours<Fixed<L>> {
    #[inline(always)]
    fn add(&mut self, key: &impl AnyKey) {
        self.filter.insert(key);
    }

    #[inline(always)]
    fn add_many(&mut self, keys: &[impl AnyKey]) {
        self.filter.insert_many(keys);
    }

    fn empty(&mut self) {
        self.filter.clear();
    }
}

#[cfg(feature = "report")]
pub fn concurrent(spec: &Spec) -> Built {
    planned::<Shared<Concurrent>>(spec)
}

impl Writes for Ours<Shared<Concurrent>> {
    #[inline(always)]
    fn add(&mut self, key: &impl AnyKey) {
        self.filter.insert(key);
    }

    #[inline(always)]
    fn add_many(&mut self, keys: &[impl AnyKey]) {
        self.filter.insert_many(keys);
    }

    fn empty(&mut self) {
        self.filter.clear();
    }

    fn add_shared(&self, keys: &[impl AnyKey], call: Call) {
        match call {
            Call::Batches(_) => self.filter.insert_many(keys),
            _ => keys.iter().for_each(|key| self.filter.insert(key)),
        }
    }
}

#[cfg(feature = "report")]
pub fn scalable(spec: &Spec) -> Built {
    let Size::Fpp(fpp) = spec.size else {
        return Ok(None);
    };
    let filter = bloomline::ScalableFilter::new(spec.capacity.div_ceil(SCALABLE_GROWTH), fpp)?;
    built(Ours { filter, writer: () })
}

impl Writes for Ours<Scalable> {
    const PLANNED: bool = false;

    #[inline(always)]
    fn add(&mut self, key: &impl AnyKey) {
        self.filter.insert(key).expect("memory for another layer");
    }

    fn add_many(&mut self, keys: &[impl AnyKey]) {
        self.filter
            .insert_many(keys)
            .expect("memory for another layer");
    }

    fn empty(&mut self) {
        self.filter.clear();
    }
}

/// Rotates as each bucket fills, and stops before a key would be dropped.
#[derive(Clone, Copy)]
struct Rotation {
    per_bucket: usize,
    room: usize,
    spare_buckets: u32,
}

impl Rotation {
    fn start(per_bucket: usize) -> Self {
        Self {
            per_bucket,
            room: per_bucket,
            spare_buckets: ROTATING_BUCKETS - 1,
        }
    }

    /// Makes room for up to `keys` keys, and says for how many.
    #[inline(always)]
    fn admit(&mut self, filter: &RotatingFilter, keys: usize) -> usize {
        if self.spare_buckets == 0 {
            return keys;
        }
        if self.room == 0 {
            filter.rotate();
            self.spare_buckets -= 1;
            self.room = self.per_bucket;
        }
        let admitted = keys.min(self.room);
        self.room -= admitted;
        admitted
    }
}

#[cfg(feature = "report")]
pub fn rotating(spec: &Spec) -> Built {
    let Size::Fpp(fpp) = spec.size else {
        return Ok(None);
    };
    let per_bucket = spec.capacity.div_ceil(ROTATING_BUCKETS.into());
    let filter = RotatingFilter::new(per_bucket, fpp, ROTATING_BUCKETS)?;
    built(Ours {
        filter,
        writer: Rotation::start(per_bucket as usize),
    })
}

impl Writes for Ours<Shared<Rotating>, Rotation> {
    const PLANNED: bool = false;

    #[inline(always)]
    fn add(&mut self, key: &impl AnyKey) {
        self.writer.admit(&self.filter, 1);
        self.filter.insert(key);
    }

    fn add_many(&mut self, mut keys: &[impl AnyKey]) {
        while !keys.is_empty() {
            let (now, later) = keys.split_at(self.writer.admit(&self.filter, keys.len()));
            self.filter.insert_many(now);
            keys = later;
        }
    }

    fn empty(&mut self) {
        self.filter.clear();
        self.writer = Rotation::start(self.writer.per_bucket);
    }
}

#[cfg(feature = "report")]
pub fn teaching(spec: &Spec) -> Built {
    let bits = spec.bits(|bits_per_key| super::models::classic(bits_per_key, TEACHING_K));
    built(TeachingFilter::with_bits(bits)?)
}

impl Adapter for TeachingFilter {
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        key.with_bytes(|bytes| TeachingFilter::insert(self, bytes));
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        key.with_bytes(|bytes| TeachingFilter::contains(self, bytes))
    }

    fn clear(&mut self) {
        *self = Self::with_bits(self.size_in_bytes() as u64 * 8).expect("it was this size before");
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(self.size_in_bytes() as u64 * 8, TEACHING_K)
    }

    fn model(&self, keys: u64) -> Option<f64> {
        self.facts().classic_fpp(keys)
    }
}
