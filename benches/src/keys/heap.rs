//! Strings as a long-lived service holds them: each somewhere else, and none in cache.

use std::cell::Cell;

use super::ids::shuffle;
use super::{KeyBuffer, Keys, Shape};

/// More strings than the cache holds, in an order that has nothing to do with their addresses.
pub struct Heap {
    ids: Vec<u64>,
    buffer: KeyBuffer,
    next: Cell<usize>,
}

impl Heap {
    /// The keys that have these ids. `shape` is one of text.
    pub fn new(shape: Shape, mut ids: Vec<u64>) -> Self {
        let mut buffer = KeyBuffer::default();
        shape.generate(ids.iter().copied(), &mut buffer);
        buffer.space_out();
        shuffle(ids.len(), |a, b| {
            ids.swap(a, b);
            buffer.swap_texts(a, b);
        });
        let next = Cell::new(0);
        Self { ids, buffer, next }
    }

    /// The ids and keys of up to `count` of the strings that were read longest ago.
    pub fn take(&self, count: usize) -> (&[u64], Keys<'_>) {
        let start = self.next.get();
        let end = self.ids.len().min(start + count);
        self.next.set(end % self.ids.len());
        (
            &self.ids[start..end],
            Keys::Texts(&self.buffer.texts()[start..end]),
        )
    }
}
