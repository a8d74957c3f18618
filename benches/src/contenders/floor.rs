//! The machine's floor: one prefetched read of a random cache line per key, with no hash.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bloomline::BlockedFilter;
use bloomline::plumbing::{AtomicBlocks, prefetch};

use super::{Built, Call, Facts, Size, Spec, Subject};
use crate::keys::{Keys, below};

struct Floor {
    memory: AtomicBlocks,
    distance: usize,
}

/// How many keys ahead to prefetch.
pub fn distances(_: &Spec) -> Vec<usize> {
    vec![0, 16, 32, 64, 128, 256]
}

/// As large as the blocked filter, and on the same kind of pages.
pub fn floor(spec: &Spec) -> Built {
    let bytes = match spec.size {
        Size::Fpp(fpp) => BlockedFilter::builder(spec.capacity)
            .fpp(fpp)
            .plan()?
            .size_in_bytes(),
        Size::BitsPerKey(bits) => (bits * spec.capacity as f64 / 8.0) as u64,
    };
    let memory = AtomicBlocks::zeroed(bytes.div_ceil(64))?;
    // Unwritten pages would all be the kernel's one page of zeros.
    for word in memory.words().iter().step_by(8) {
        word.store(1, Relaxed);
    }
    Ok(Some(Box::new(Floor {
        memory,
        distance: spec.layout,
    })))
}

impl Subject for Floor {
    fn contains(&self, keys: Keys, _: Call, answers: &mut [bool]) {
        let Keys::Integers(keys) = keys else {
            unreachable!("the floor takes random integers in place of hashes");
        };
        let (lines, _) = self.memory.words().as_chunks::<8>();
        assert!(!lines.is_empty());
        #[allow(unsafe_code)]
        let line = |key: u64| -> &AtomicU64 {
            // SAFETY: `below` is less than its bound, which is not zero.
            unsafe { &lines.get_unchecked(below(key, lines.len() as u64) as usize)[0] }
        };

        let (first, ahead) = keys.split_at(self.distance.min(keys.len()));
        let overlap = if first.is_empty() { 0 } else { ahead.len() };
        let (answers, last_answers) = answers.split_at_mut(overlap);
        first.iter().for_each(|&key| prefetch(line(key)));
        for ((&key, &coming), answer) in keys.iter().zip(ahead).zip(answers) {
            prefetch(line(coming));
            *answer = line(key).load(Relaxed) != 0;
        }
        for (&key, answer) in keys[overlap..].iter().zip(last_answers) {
            *answer = line(key).load(Relaxed) != 0;
        }
    }

    fn insert(&mut self, _: Keys, _: Call) {}

    fn clear(&mut self) {}

    fn facts(&self) -> Facts {
        Facts {
            bytes: size_of_val(self.memory.words()) as u64,
            k: None,
            layout: format!("prefetch distance {}", self.distance),
            batches: true,
        }
    }
}
