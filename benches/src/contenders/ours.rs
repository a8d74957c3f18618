//! bloomline's filters, used through the public API as any other crate would.

use std::any::Any;

use bloomline::kind::Kind;
use bloomline::{BlockedFilter, Builder, ConcurrentFilter, Filter, Kernel};
use bloomline::{RotatingFilter, ScalableFilter, TeachingFilter};

use super::{Adapter, Built, Call, Facts, Size, Spec, built, models};
use crate::keys::AnyKey;

/// A scalable filter starts this many times too small, so that it has to grow.
const SCALABLE_GROWTH: u64 = 15;
const ROTATING_BUCKETS: u32 = 4;
const TEACHING_K: u32 = 3;

impl<K: Kind> Adapter for Filter<K> {
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        self.try_insert(key).expect("memory to grow");
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        Filter::contains(self, key)
    }

    fn clear(&mut self) {
        *self = self.plan().build().expect("it was this size before");
    }

    fn facts(&self) -> Facts {
        let facts = Facts::of_bits(self.size_in_bytes() as u64 * 8, self.k());
        Facts {
            batches: true,
            ..facts
        }
    }

    #[inline(always)]
    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        self.try_insert_many(keys).expect("memory to grow");
    }

    #[inline(always)]
    fn contains_many(&self, keys: &[impl AnyKey], answers: &mut [bool]) {
        Filter::contains_many(self, keys, answers);
    }

    fn insert_shared(&self, keys: &[impl AnyKey], call: Call) {
        let filter: &ConcurrentFilter = <dyn Any>::downcast_ref(self).expect("a shared kind");
        match call {
            Call::Batches(_) => filter.insert_many(keys),
            _ => keys.iter().for_each(|key| filter.insert(key)),
        }
    }

    fn set_kernel(&mut self, kernel: Kernel) {
        Filter::set_kernel(self, kernel);
    }
}

/// `None` if the kind refuses the spec, as it does a rate that it can't reach.
fn sized<K: Kind>(builder: Builder<Filter<K>>, spec: &Spec) -> Built {
    let builder = match spec.size {
        Size::Fpp(fpp) => builder.fpp(fpp),
        Size::BitsPerKey(bits) => builder.bits_per_key(bits),
    };
    builder.plan().map_or(Ok(None), |plan| built(plan.build()?))
}

pub fn plain<K: Kind>(spec: &Spec) -> Built {
    sized(Filter::<K>::builder(spec.capacity), spec)
}

pub fn quick(spec: &Spec) -> Built {
    sized(BlockedFilter::builder(spec.capacity).quick_integers(), spec)
}

#[inline] // Compiled only where it is used, which keeps the tuning build short.
pub fn scalable(spec: &Spec) -> Built {
    let Size::Fpp(fpp) = spec.size else {
        return Ok(None);
    };
    built(ScalableFilter::new(
        spec.capacity.div_ceil(SCALABLE_GROWTH),
        fpp,
    )?)
}

/// Rotates as each bucket fills, and stops before a key would be dropped.
struct Rotated {
    filter: RotatingFilter,
    per_bucket: usize,
    room: usize,
    rotations: u32,
}

#[inline]
pub fn rotating(spec: &Spec) -> Built {
    let Size::Fpp(fpp) = spec.size else {
        return Ok(None);
    };
    let per_bucket = spec.capacity.div_ceil(ROTATING_BUCKETS.into()) as usize;
    let filter = RotatingFilter::new(per_bucket as u64, fpp, ROTATING_BUCKETS)?;
    built(Rotated {
        filter,
        per_bucket,
        room: per_bucket,
        rotations: 0,
    })
}

impl Rotated {
    /// Makes room for up to `keys` keys, and says for how many.
    #[inline(always)]
    fn admit(&mut self, keys: usize) -> usize {
        if self.rotations == ROTATING_BUCKETS - 1 {
            return keys;
        }
        if self.room == 0 {
            self.filter.rotate();
            (self.room, self.rotations) = (self.per_bucket, self.rotations + 1);
        }
        let admitted = keys.min(self.room);
        self.room -= admitted;
        admitted
    }
}

impl Adapter for Rotated {
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        self.admit(1);
        self.filter.insert(key);
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        self.filter.contains(key)
    }

    fn clear(&mut self) {
        self.filter.clear();
        (self.room, self.rotations) = (self.per_bucket, 0);
    }

    fn facts(&self) -> Facts {
        self.filter.facts()
    }

    fn insert_many(&mut self, mut keys: &[impl AnyKey]) {
        while !keys.is_empty() {
            let (now, later) = keys.split_at(self.admit(keys.len()));
            self.filter.insert_many(now);
            keys = later;
        }
    }

    fn contains_many(&self, keys: &[impl AnyKey], answers: &mut [bool]) {
        self.filter.contains_many(keys, answers);
    }

    fn set_kernel(&mut self, kernel: Kernel) {
        self.filter.set_kernel(kernel);
    }
}

#[inline]
pub fn teaching(spec: &Spec) -> Built {
    let bits = spec.bits(|bits_per_key| models::classic(bits_per_key, TEACHING_K));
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
}
