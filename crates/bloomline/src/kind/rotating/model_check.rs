//! Every interleaving of a query with the rotations that pass a key from bucket to bucket.

use core::sync::atomic::Ordering::Relaxed;

use loom::sync::Arc;
use loom::sync::atomic::{AtomicBool, AtomicUsize, fence};
use loom::thread;

#[expect(clippy::duplicate_mod, reason = "the same code, on loom's atomics")]
#[path = "wipes.rs"]
mod wipes;

/// Two buckets, each cut down to whether it holds one key.
#[derive(Default)]
struct Ring {
    buckets: [AtomicBool; 2],
    wipes: wipes::Wipes,
}

impl Ring {
    fn scan(&self) -> bool {
        self.buckets[0].load(Relaxed) | self.buckets[1].load(Relaxed)
    }
}

fn check(query: fn(&Ring) -> bool) {
    loom::model(move || {
        let ring = Arc::new(Ring::default());
        ring.buckets[1].store(true, Relaxed);
        let shared = ring.clone();
        let reader = thread::spawn(move || query(&shared));
        for (newest, oldest) in [(0, 1), (1, 0)] {
            ring.buckets[newest].store(true, Relaxed);
            ring.wipes.announce();
            ring.buckets[oldest].store(false, Relaxed);
        }
        assert!(reader.join().unwrap(), "a live key was missed");
    });
}

#[test]
fn a_query_finds_a_key_that_is_renewed_before_each_rotation() {
    check(|ring| ring.wipes.undisturbed(|| ring.scan()));
}

#[test]
#[should_panic(expected = "a live key was missed")]
fn a_bare_scan_would_miss_it() {
    check(Ring::scan);
}
