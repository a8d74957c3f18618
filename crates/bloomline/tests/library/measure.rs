//! Seeded keys, and rates with their sampling error.

use std::ops::Range;

use bloomline::kind::{AnyKind, Kind};
use bloomline::{Filter, Key, KeyHasher, Prehashed};

/// Standard errors that a measurement may stray. A sound filter fails one check in 16,000.
const SIGMAS: f64 = 4.0;

/// A bijection whose outputs look random.
pub fn scramble(index: u64) -> u64 {
    (0..3).fold(index ^ 0x5bd1_e995, |x, _| {
        (x ^ x >> 31).wrapping_mul(0x9fb2_1c65_1e98_df25)
    })
}

/// A family of distinct keys, numbered from 0.
#[derive(Clone, Copy, Debug)]
pub enum Keys {
    Sequential,
    /// Multiples of 2 to this power.
    Strided(u32),
    Random,
    Urls,
    LongPrefix,
}

impl Keys {
    pub const ALL: [Self; 6] = [
        Self::Sequential,
        Self::Strided(12),
        Self::Strided(32),
        Self::Random,
        Self::Urls,
        Self::LongPrefix,
    ];

    fn hash(self, index: u64, hasher: &KeyHasher) -> u64 {
        match self {
            Self::Sequential => index.hash_key(hasher),
            Self::Strided(shift) => (index << shift).hash_key(hasher),
            Self::Random => scramble(index).hash_key(hasher),
            Self::Urls => numbered(*b"https://example.org/item/0000000000?lang=en", 35, index)
                .hash_key(hasher),
            Self::LongPrefix => numbered([b'/'; 130], 130, index).hash_key(hasher),
        }
    }

    fn in_batches(self, hasher: KeyHasher, range: Range<u64>, mut take: impl FnMut(&[Prehashed])) {
        let mut batch = Vec::new();
        for start in range.clone().step_by(4096) {
            batch.clear();
            let indexes = start..range.end.min(start + 4096);
            batch.extend(indexes.map(|index| Prehashed(self.hash(index, &hasher))));
            take(&batch);
        }
    }

    pub fn insert<K: Kind>(self, filter: &mut Filter<K>, range: Range<u64>) {
        self.in_batches(filter.hasher(), range, |keys| {
            filter.try_insert_many(keys).unwrap()
        });
    }

    pub fn found<K: AnyKind>(self, filter: &Filter<K>, range: Range<u64>) -> u64 {
        let (mut found, mut out) = (0, [false; 4096]);
        self.in_batches(filter.hasher(), range, |keys| {
            let out = &mut out[..keys.len()];
            filter.contains_many(keys, out);
            found += out.iter().filter(|&&hit| hit).count() as u64;
        });
        found
    }

    /// The rate over `queries` keys, from `first_absent` on.
    pub fn rate<K: AnyKind>(self, filter: &Filter<K>, first_absent: u64, queries: u64) -> Rate {
        let hits = self.found(filter, first_absent..first_absent + queries) as f64;
        Rate {
            mean: hits / queries as f64,
            error: (hits * (1.0 - hits / queries as f64)).max(1.0).sqrt() / queries as f64,
        }
    }
}

/// `text` with `number` in the ten digits before `end`.
fn numbered<const N: usize>(mut text: [u8; N], end: usize, mut number: u64) -> [u8; N] {
    for digit in text[end - 10..end].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    text
}

#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub mean: f64,
    /// The standard error of the mean.
    pub error: f64,
}

impl Rate {
    /// The mean of independent samples, with the error that their spread gives.
    pub fn mean_of(samples: impl IntoIterator<Item = f64>) -> Self {
        let samples = Vec::from_iter(samples);
        let count = samples.len() as f64;
        let mean = samples.iter().sum::<f64>() / count;
        let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
        let error = (squares / count / (count - 1.0)).sqrt();
        Self { mean, error }
    }

    pub fn is_at_most(self, limit: f64) -> bool {
        self.mean <= limit + SIGMAS * self.error
    }

    /// Whether `prediction` is within `share` of the true rate, for all that the sample can tell.
    pub fn is_near(self, prediction: f64, share: f64) -> bool {
        (self.mean - prediction).abs() <= share * prediction + SIGMAS * self.error
    }
}

impl std::fmt::Display for Rate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let percent = 100.0 * self.error / self.mean;
        write!(f, "{:.3e} ±{percent:.1}%", self.mean)
    }
}

/// Prints every measurement and fails when dropped, so that one run shows all that are off.
pub struct Findings {
    subject: &'static str,
    failures: Vec<String>,
}

impl Findings {
    pub fn of<K>() -> Self {
        let path = std::any::type_name::<K>().trim_end_matches('>');
        Self {
            subject: path.rsplit("::").next().unwrap(),
            failures: Vec::new(),
        }
    }

    pub fn check(&mut self, holds: bool, measurement: String) {
        let verdict = if holds { "  " } else { "! " };
        println!("{verdict}{} {measurement}", self.subject);
        if !holds {
            self.failures.push(measurement);
        }
    }
}

impl Drop for Findings {
    fn drop(&mut self) {
        let sound = self.failures.is_empty() || std::thread::panicking();
        assert!(sound, "{:#?}", self.failures);
    }
}
