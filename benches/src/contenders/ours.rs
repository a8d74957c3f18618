//! bloomline's filters, used through the public API as any other crate would.

use bloomline::kind::{AnyKind, Kind};
use bloomline::{BlockedFilter, ClassicFilter, CompactFilter, ConcurrentFilter, CountingFilter};
use bloomline::{Builder, ConcurrentWordFilter, Filter, Kernel, WordFilter};
use bloomline::{CuckooFilter, RotatingFilter, ScalableFilter, StaticFilter, TeachingFilter};

use super::adapter::{Adapter, Call, Facts};
use super::models;
use super::spec::{Built, Size, Spec, built};
use crate::keys::AnyKey;

/// A scalable filter starts this many times too small, so that it has to grow.
const SCALABLE_GROWTH: u64 = 15;
const ROTATING_BUCKETS: u32 = 4;
const TEACHING_K: u32 = 3;

/// The methods that every kind has, for the filter at `$place`.
macro_rules! lookups {
    ($self:ident => $place:expr) => {
        #[inline(always)]
        fn contains(&$self, key: &impl AnyKey) -> bool {
            Filter::contains(&$place, key)
        }

        fn contains_many(&$self, keys: &[impl AnyKey], answers: &mut [bool]) {
            Filter::contains_many(&$place, keys, answers);
        }

        fn facts(&$self) -> Facts {
            Facts::of_bits($place.size_in_bytes() as u64 * 8, $place.k()).with_batches()
        }

        fn set_kernel(&mut $self, kernel: Kernel) {
            Filter::set_kernel(&mut $place, kernel);
        }
    };
}

/// A macro, as only some kinds have the methods that `shared` and `removing` call.
macro_rules! adapter {
    (shared $filter:ty) => {
        adapter!($filter, fn insert_shared(&self, keys: &[impl AnyKey], call: Call, is_new: &mut [bool]) {
            match call {
                Call::Batch => self.insert_many(keys),
                Call::IfNew => {
                    for (key, is_new) in keys.iter().zip(is_new) {
                        *is_new = self.insert_if_new(key);
                    }
                }
                _ => keys.iter().for_each(|key| self.insert(key)),
            }
        });
    };
    (removing $filter:ty) => {
        adapter!($filter, #[inline(always)] fn remove(&mut self, key: u64) -> bool {
            <$filter>::remove(self, &key)
        });
    };
    ($filter:ty $(, $extra:item)?) => {
        impl Adapter for $filter {
            lookups!(self => *self);

            #[inline(always)]
            fn insert(&mut self, key: &impl AnyKey) {
                self.try_insert(key).expect("room for the key");
            }

            fn insert_many(&mut self, keys: &[impl AnyKey]) {
                self.try_insert_many(keys).expect("room for the keys");
            }

            fn clear(&mut self) {
                *self = self.plan().build().expect("it was this size before");
            }

            $($extra)?
        }
    };
}

adapter!(BlockedFilter);
adapter!(WordFilter);
adapter!(CompactFilter);
adapter!(ClassicFilter);
adapter!(removing CountingFilter);
adapter!(removing CuckooFilter);
adapter!(ScalableFilter);
adapter!(shared ConcurrentFilter);
adapter!(shared ConcurrentWordFilter);

fn with_size<K: AnyKind>(builder: Builder<Filter<K>>, size: Size) -> Builder<Filter<K>> {
    match size {
        Size::Fpp(fpp) => builder.fpp(fpp),
        Size::BitsPerKey(bits) => builder.bits_per_key(bits),
    }
}

/// `None` if the kind refuses the spec, as it does a rate that it can't reach.
pub fn sized<K: Kind>(builder: Builder<Filter<K>>, spec: &Spec) -> Built
where
    Filter<K>: Adapter,
{
    let plan = with_size(builder, spec.size).plan();
    plan.map_or(Ok(None), |plan| built(plan.build()?))
}

struct Rebuilt {
    filter: StaticFilter,
    size: Size,
}

pub fn static_filter(spec: &Spec) -> Built {
    let (filter, size) = (StaticFilter::from_keys([0], 0.01)?, spec.size);
    let plan = with_size(StaticFilter::builder(spec.capacity), size).plan();
    plan.map_or(Ok(None), |_| built(Rebuilt { filter, size }))
}

impl Adapter for Rebuilt {
    lookups!(self => self.filter);

    fn insert_many(&mut self, keys: &[impl AnyKey]) {
        let mut collector = with_size(StaticFilter::builder(0), self.size).collector();
        collector.extend(keys);
        self.filter = collector.build().expect("its plan was accepted");
    }
}

pub fn scalable(spec: &Spec) -> Built {
    let Size::Fpp(fpp) = spec.size else {
        return Ok(None);
    };
    let first_capacity = spec.capacity.div_ceil(SCALABLE_GROWTH);
    built(ScalableFilter::new(first_capacity, fpp)?)
}

/// Rotates as each bucket fills. It is filled once, by batches, and then only asked.
struct Rotated {
    filter: RotatingFilter,
    per_bucket: usize,
    room: usize,
}

pub fn rotating(spec: &Spec) -> Built {
    let Size::Fpp(fpp) = spec.size else {
        return Ok(None);
    };
    let per_bucket = spec.capacity.div_ceil(ROTATING_BUCKETS.into()) as usize;
    built(Rotated {
        filter: RotatingFilter::new(per_bucket as u64, fpp, ROTATING_BUCKETS)?,
        per_bucket,
        room: per_bucket,
    })
}

impl Adapter for Rotated {
    lookups!(self => self.filter);

    fn insert_many(&mut self, mut keys: &[impl AnyKey]) {
        while !keys.is_empty() {
            if self.room == 0 {
                self.filter.rotate();
                self.room = self.per_bucket;
            }
            let now;
            (now, keys) = keys.split_at(keys.len().min(self.room));
            self.filter.insert_many(now);
            self.room -= now.len();
        }
    }
}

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
