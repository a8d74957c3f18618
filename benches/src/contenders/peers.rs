//! Other Rust crates. Those that accept a hash get foldhash, the fast one that Rust users reach for.

use std::hash::{BuildHasher, Hash, Hasher};

use anyhow::Error;
use bloomfilter::Bloom;
use fastbloom::{AtomicBloomFilter, BloomFilter};
use foldhash::fast::FixedState;

use super::adapter::{Adapter, Call, Facts};
use super::models;
use super::spec::{Built, Size, Spec, built};
use crate::keys::{AnyKey, KeyView};

struct Hashed<F> {
    filter: F,
    hasher: FixedState,
}

impl<F> Hashed<F> {
    fn new(filter: F) -> Self {
        let hasher = FixedState::default();
        Self { filter, hasher }
    }

    #[inline(always)]
    fn hash(&self, key: &impl AnyKey) -> u64 {
        match key.view() {
            KeyView::Integer(key) => self.hasher.hash_one(key),
            KeyView::Text(key) => self.hasher.hash_one(Unprefixed::new(key)),
        }
    }
}

#[inline(always)]
pub(super) fn hash_text(key: &[u8]) -> u64 {
    FixedState::default().hash_one(Unprefixed::new(key))
}

pub fn sbbf(spec: &Spec) -> Built {
    // It multiplies its two arguments, so this allows a fraction of a bit per key.
    let bits = spec.bits(models::split_block) as usize;
    built(Hashed::new(sbbf_rs_safe::Filter::new(1, bits)))
}

impl Adapter for Hashed<sbbf_rs_safe::Filter> {
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        self.filter.insert_hash(self.hash(key));
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        self.filter.contains_hash(self.hash(key))
    }

    fn clear(&mut self) {
        self.filter.reset();
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(self.filter.as_bytes().len() as u64 * 8, 8)
    }
}

/// fastbloom's two filters share their method names but no trait.
macro_rules! fastbloom_adapter {
    ($build:ident, $filter:ty, { $($extra:item)* }) => {
        pub fn $build(spec: &Spec) -> Built {
            let capacity = spec.capacity as usize;
            built(Hashed::new(match spec.size {
                Size::Fpp(fpp) => <$filter>::with_false_pos(fpp).expected_items(capacity),
                Size::BitsPerKey(bits) => {
                    <$filter>::with_num_bits((bits * capacity as f64) as usize).expected_items(capacity)
                }
            }))
        }

        impl Adapter for Hashed<$filter> {
            #[inline(always)]
            fn insert(&mut self, key: &impl AnyKey) {
                self.filter.insert_hash(self.hash(key));
            }

            #[inline(always)]
            fn contains(&self, key: &impl AnyKey) -> bool {
                self.filter.contains_hash(self.hash(key))
            }

            fn clear(&mut self) {
                self.filter.clear();
            }

            fn facts(&self) -> Facts {
                Facts::of_bits(self.filter.num_bits() as u64, self.filter.num_hashes())
            }

            $($extra)*
        }
    };
}

fastbloom_adapter!(fastbloom, BloomFilter, {});
fastbloom_adapter!(fastbloom_atomic, AtomicBloomFilter, {
    fn insert_shared(&self, keys: &[impl AnyKey], call: Call, is_new: &mut [bool]) {
        let insert = |key| !self.filter.insert_hash(self.hash(key));
        if call == Call::IfNew {
            for (key, is_new) in keys.iter().zip(is_new) {
                *is_new = insert(key);
            }
        } else {
            keys.iter().for_each(|key| _ = insert(key));
        }
    }
});

/// Bytes that hash without a slice's length prefix, so that a u64 costs SipHash only its 8 bytes.
#[repr(transparent)]
struct Unprefixed([u8]);

impl Unprefixed {
    #[inline(always)]
    #[allow(unsafe_code)]
    fn new(bytes: &[u8]) -> &Self {
        // SAFETY: `Self` is a transparent wrapper of `[u8]`.
        unsafe { &*(std::ptr::from_ref(bytes) as *const Self) }
    }
}

impl Hash for Unprefixed {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.0);
    }
}

/// It accepts no hash, so it runs its own SipHash over each key.
pub fn bloomfilter(spec: &Spec) -> Built {
    let capacity = spec.capacity as usize;
    let seed = std::array::from_fn(|index| index as u8);
    let filter: Result<Bloom<Unprefixed>, _> = match spec.size {
        Size::Fpp(fpp) => Bloom::new_for_fp_rate_with_seed(capacity, fpp, &seed),
        Size::BitsPerKey(bits) => {
            Bloom::new_with_seed((bits * capacity as f64 / 8.0) as usize, capacity, &seed)
        }
    };
    built(filter.map_err(Error::msg)?)
}

impl Adapter for Bloom<Unprefixed> {
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        key.with_bytes(|bytes| self.set(Unprefixed::new(bytes)));
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        key.with_bytes(|bytes| self.check(Unprefixed::new(bytes)))
    }

    fn clear(&mut self) {
        Bloom::clear(self);
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(self.len(), self.number_of_hash_functions())
    }
}
