//! `HashSet`: what it costs to have no false positives.

use std::collections::HashSet;

use foldhash::fast::FixedState;

use super::adapter::{Adapter, Facts};
use super::spec::{Built, Size, Spec, built};
use crate::keys::{AnyKey, KeyView};

/// Beyond this a set would take more memory than all the filters together.
const MOST_KEYS: u64 = 20_000_000;

struct Exact {
    integers: HashSet<u64, FixedState>,
    texts: HashSet<Box<[u8]>, FixedState>,
}

pub fn hash_set(spec: &Spec) -> Built {
    if spec.capacity > MOST_KEYS || matches!(spec.size, Size::BitsPerKey(_)) {
        return Ok(None);
    }
    built(Exact {
        integers: HashSet::with_capacity_and_hasher(spec.capacity as usize, FixedState::default()),
        texts: HashSet::default(),
    })
}

/// The table is at most seven eighths full, with a control byte per slot.
fn table_bytes<T>(set: &HashSet<T, FixedState>) -> usize {
    set.capacity() * 8 / 7 * (size_of::<T>() + 1)
}

impl Adapter for Exact {
    #[inline(always)]
    fn insert(&mut self, key: &impl AnyKey) {
        match key.view() {
            KeyView::Integer(key) => self.integers.insert(key),
            KeyView::Text(key) => self.texts.insert(key.into()),
        };
    }

    #[inline(always)]
    fn contains(&self, key: &impl AnyKey) -> bool {
        match key.view() {
            KeyView::Integer(key) => self.integers.contains(&key),
            KeyView::Text(key) => self.texts.contains(key),
        }
    }

    fn clear(&mut self) {
        self.integers.clear();
        self.texts.clear();
    }

    /// Strings count only where they are the workload, and not guests among integers.
    fn facts(&self) -> Facts {
        let bytes = if self.integers.is_empty() && !self.texts.is_empty() {
            table_bytes(&self.texts) + self.texts.iter().map(|key| key.len()).sum::<usize>()
        } else {
            table_bytes(&self.integers)
        };
        Facts {
            bytes: bytes as u64,
            ..Facts::default()
        }
    }
}
