//! Every interleaving of a lookup with the changes that could hide its key, on the real table.

use std::vec::Vec;

use loom::sync::atomic::{AtomicU64, AtomicUsize, fence};
use loom::sync::{Arc, Mutex, MutexGuard};
use loom::thread;

use super::{change, table};
use crate::kind::Shape;
use table::{Place, Table};
use wipes::Wipes;

#[expect(clippy::duplicate_mod, reason = "the same code, on loom's atomics")]
#[path = "guard.rs"]
mod guard;
#[expect(clippy::duplicate_mod, reason = "as above")]
#[path = "../rotating/wipes.rs"]
mod wipes;

/// One block, with ten buckets of 10-bit slots. Some of those lie across two words.
struct Shared {
    table: Table,
    words: Vec<AtomicU64>,
    guard: guard::Guard,
}

impl Shared {
    /// The key that is found by this fingerprint in these buckets.
    fn key(&self, buckets: [u64; 2]) -> Place {
        let region = self.table.regions().next().unwrap();
        let leads_there = |&print: &u64| region.other(buckets[0], print) == buckets[1];
        Place {
            fingerprint: (700..).find(leads_there).unwrap(),
            buckets,
            region,
        }
    }

    fn insert(&self, buckets: [u64; 2]) -> bool {
        let mut bits = self.guard.lock(&self.words);
        self.table.insert(&mut bits, self.key(buckets)).unwrap()
    }

    fn remove(&self, buckets: [u64; 2]) {
        let mut bits = self.guard.lock(&self.words);
        assert!(self.table.remove(&mut bits, self.key(buckets)).is_some());
    }

    fn contains(&self, buckets: [u64; 2]) -> bool {
        (self.guard).contains(&self.table, &self.words, self.key(buckets))
    }

    fn bare_scan(&self, buckets: [u64; 2]) -> bool {
        self.table.contains(&&self.words[..], self.key(buckets))
    }

    /// Puts a key in the first of its buckets, whatever the other holds.
    fn put(&self, buckets: [u64; 2]) {
        use change::BitsMut;
        let mut bits = self.guard.lock(&self.words);
        let slot = self.table.find(&bits, buckets[0], 0).unwrap();
        bits.flip(slot, self.key(buckets).fingerprint);
    }
}

type Query = fn(&Shared, [u64; 2]) -> bool;

/// Runs `read` and `write` at once, on a table that holds `keys`.
fn race(
    keys: &[[u64; 2]],
    read: impl Fn(&Shared) + Copy + Send + Sync + 'static,
    write: fn(&Shared),
) {
    let keys = keys.to_vec();
    loom::model(move || {
        let shape = Shape::new(40, 10, 1);
        let shared = Arc::new(Shared {
            table: Table::new(shape),
            words: (0..8).map(|_| AtomicU64::new(0)).collect(),
            guard: guard::Guard::default(),
        });
        keys.iter().for_each(|&key| shared.put(key));
        // The writer goes first, or loom would not see that the reader's loads depend on its stores.
        // A search's queue is too large for the stack that loom gives by default.
        let (other, spawn) = (shared.clone(), || {
            thread::Builder::new().stack_size(1 << 13)
        });
        let writer = spawn().spawn(move || write(&other)).unwrap();
        let reader = spawn().spawn(move || read(&shared)).unwrap();
        writer.join().unwrap();
        reader.join().unwrap();
    });
}

/// Buckets 0, 1 and 4 are full. An insert moves a key from 4 to 7, and then another from 1 to 4.
fn two_moves(query: Query, watched: [u64; 2]) {
    let mut keys = [[[0, 1]; 4], [[1, 0]; 4], [[4, 9]; 4]];
    (keys[1][2], keys[2][0]) = ([1, 4], [4, 7]);
    race(
        keys.as_flattened(),
        move |shared| assert!(query(shared, watched), "a live key was missed"),
        |shared| assert!(!shared.insert([0, 1])),
    );
}

/// A key is inserted again, in its other bucket, and the removal takes the older copy.
fn a_twin_comes_and_goes(query: Query) {
    race(
        &[[1, 4]],
        move |shared| assert!(query(shared, [4, 1]), "a live key was missed"),
        |shared| {
            shared.insert([1, 4]);
            shared.remove([1, 4]);
        },
    );
}

#[test]
fn a_lookup_finds_a_key_that_moves() {
    for watched in [[4, 1], [7, 4]] {
        two_moves(Shared::contains, watched);
    }
}

#[test]
fn a_lookup_finds_a_key_whose_twin_comes_and_goes() {
    a_twin_comes_and_goes(Shared::contains);
}

#[test]
#[should_panic(expected = "a live key was missed")]
fn a_bare_scan_would_miss_the_key_that_moves() {
    two_moves(Shared::bare_scan, [4, 1]);
}

#[test]
#[should_panic(expected = "a live key was missed")]
fn a_bare_scan_would_miss_the_twin() {
    a_twin_comes_and_goes(Shared::bare_scan);
}
