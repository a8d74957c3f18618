//! The filters that remove keys. The peers get foldhash, and every insert counts in them all.

use std::hash::{BuildHasher, Hasher};
use std::sync::RwLock;

use bloomline::{ConcurrentCuckooFilter, CountingFilter, Filter};
use foldhash::fast::{FixedState, FoldHasher};

use super::adapter::{Adapter, Facts, serve};
use super::spec::{Built, Spec, built};
use crate::keys::{AnyKey, KeyView};

pub fn concurrent_cuckoo(&Spec { capacity, size, .. }: &Spec) -> Built {
    built(ConcurrentCuckooFilter::new(capacity, size.value())?)
}

pub fn locked_counting(&Spec { capacity, size, .. }: &Spec) -> Built {
    built(RwLock::new(CountingFilter::new(capacity, size.value())?))
}

/// A filter that threads share, by the expressions that give it to a reader and to a writer.
macro_rules! shared_adapter {
    ($filter:ty, $self:ident => $reader:expr, $writer:expr, $insert:ident) => {
        impl Adapter for $filter {
            #[inline(always)]
            fn contains(&$self, key: &impl AnyKey) -> bool {
                Filter::contains(&$reader, key)
            }

            fn insert(&mut $self, key: &impl AnyKey) {
                $writer.$insert(key).expect("it is within its capacity");
            }

            fn remove(&mut $self, key: u64) -> bool {
                $writer.remove(&key)
            }

            fn serve(&$self, keys: &[u64], answers: &mut [bool]) {
                let (remove, insert) = (|key| $writer.remove(key), |key| $writer.$insert(key).is_ok());
                serve(keys, answers, |key| Adapter::contains($self, key), remove, insert);
            }

            fn facts(&$self) -> Facts {
                let filter = $reader;
                Facts::of_bits(filter.size_in_bytes() as u64 * 8, filter.k())
            }
        }
    };
}

shared_adapter!(ConcurrentCuckooFilter, self => self, &*self, insert);
shared_adapter!(RwLock<CountingFilter>, self => self.read().unwrap(), self.write().unwrap(), try_insert);

/// Passes a peer the integer or the bytes of a key.
macro_rules! plainly {
    ($filter:ident.$method:ident($key:ident)) => {
        match $key.view() {
            KeyView::Integer(key) => $filter.$method(&key),
            KeyView::Text(key) => $filter.$method(key),
        }
    };
}

type Quotient = qfilter::Filter<Box<[u8]>, FixedState>;

pub fn qfilter(&Spec { capacity, size, .. }: &Spec) -> Built {
    let hasher = FixedState::default();
    built(Quotient::new_with_hasher(capacity, size.value(), hasher)?)
}

impl Adapter for Quotient {
    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        plainly!(self.contains(key))
    }

    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        plainly!(self.insert_duplicated(key)).expect("it is within its capacity");
    }

    #[inline(always)]
    fn remove(&mut self, key: u64) -> bool {
        Quotient::remove(self, key)
    }

    fn clear(&mut self) {
        Quotient::clear(self);
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(
            self.memory_usage() as u64 * 8,
            self.fingerprint_size().into(),
        )
    }
}

/// cuckoofilter makes its hashers by `Default`.
struct Fold(FoldHasher<'static>);

impl Default for Fold {
    #[inline(always)]
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fold {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline(always)]
    fn write_u64(&mut self, integer: u64) {
        self.0.write_u64(integer);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

type Bytewise = cuckoofilter::CuckooFilter<Fold>;

/// It takes no FPP, as its fingerprints always have 8 bits.
pub fn cuckoofilter(spec: &Spec) -> Built {
    built(Bytewise::with_capacity(spec.capacity as usize))
}

impl Adapter for Bytewise {
    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        plainly!(self.contains(key))
    }

    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        plainly!(self.add(key)).expect("it has slots to spare");
    }

    #[inline(always)]
    fn remove(&mut self, key: u64) -> bool {
        self.delete(&key)
    }

    fn clear(&mut self) {
        *self = Self::with_capacity(self.memory_usage() - size_of::<Self>());
    }

    fn facts(&self) -> Facts {
        Facts::of_bits(self.memory_usage() as u64 * 8, 8)
    }
}
