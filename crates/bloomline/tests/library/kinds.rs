//! One face for every kind of filter, so that each check is written once.

use bloomline::kind::{Concurrent, Fixed, Kind, Layout, Rotating, Scalable, Shared};
use bloomline::{Builder, Filter, Key};

/// The calls whose signatures differ between kinds.
pub trait Subject: Kind {
    fn builder(capacity: u64) -> Builder<Filter<Self>> {
        Filter::builder(capacity)
    }

    fn empty(capacity: u64, fpp: f64) -> Filter<Self> {
        Self::builder(capacity).fpp(fpp).build().unwrap()
    }

    /// Holds the integers below `keys`.
    fn filled(capacity: u64, keys: u64) -> Filter<Self> {
        let mut filter = Self::empty(capacity, 0.01);
        Self::insert_many(&mut filter, &Vec::from_iter(0..keys));
        filter
    }

    fn insert<Q: Key + ?Sized>(filter: &mut Filter<Self>, key: &Q);
    fn insert_if_new<Q: Key + ?Sized>(filter: &mut Filter<Self>, key: &Q) -> bool;
    fn insert_many<Q: Key>(filter: &mut Filter<Self>, keys: &[Q]);
    fn insert_many_if_new<Q: Key>(filter: &mut Filter<Self>, keys: &[Q], out: &mut [bool]);
    #[cfg(feature = "rayon")]
    fn par_insert_many<Q: Key + Sync>(filter: &mut Filter<Self>, keys: &[Q]);
    fn clear(filter: &mut Filter<Self>);
}

macro_rules! forward_calls {
    ($($unwrap:ident)?) => {
        fn insert<Q: Key + ?Sized>(filter: &mut Filter<Self>, key: &Q) {
            filter.insert(key)$(.$unwrap())?
        }
        fn insert_if_new<Q: Key + ?Sized>(filter: &mut Filter<Self>, key: &Q) -> bool {
            filter.insert_if_new(key)$(.$unwrap())?
        }
        fn insert_many<Q: Key>(filter: &mut Filter<Self>, keys: &[Q]) {
            filter.insert_many(keys)$(.$unwrap())?
        }
        fn insert_many_if_new<Q: Key>(filter: &mut Filter<Self>, keys: &[Q], out: &mut [bool]) {
            filter.insert_many_if_new(keys, out)$(.$unwrap())?
        }
        #[cfg(feature = "rayon")]
        fn par_insert_many<Q: Key + Sync>(filter: &mut Filter<Self>, keys: &[Q]) {
            filter.par_insert_many(keys)$(.$unwrap())?
        }
        fn clear(filter: &mut Filter<Self>) {
            filter.clear()
        }
    };
}

impl<L: Layout> Subject for Fixed<L> {
    forward_calls!();
}

impl Subject for Shared<Concurrent> {
    forward_calls!();
}

impl Subject for Scalable {
    forward_calls!(unwrap);
}

impl Subject for Shared<Rotating> {
    fn builder(capacity: u64) -> Builder<Filter<Self>> {
        Filter::<Self>::builder(capacity).buckets(3)
    }

    forward_calls!();
}

#[rustfmt::skip]
macro_rules! kind {
    (blocked) => { bloomline::kind::Fixed<bloomline::kind::Blocked> };
    (classic) => { bloomline::kind::Fixed<bloomline::kind::Classic> };
    (compact) => { bloomline::kind::Fixed<bloomline::kind::Compact> };
    (counting) => { bloomline::kind::Fixed<bloomline::kind::Counting> };
    (concurrent) => { bloomline::kind::Shared<bloomline::kind::Concurrent> };
    (rotating) => { bloomline::kind::Shared<bloomline::kind::Rotating> };
    (scalable) => { bloomline::kind::Scalable };
}

/// `test_kinds!(fixed: a, b)` makes the tests `a::blocked`, `a::classic` and so on, from functions
/// that are generic over the kind.
macro_rules! test_kinds {
    (every: $($checks:tt)*) => {
        test_kinds!([blocked classic compact counting concurrent rotating scalable]: $($checks)*);
    };
    (fixed: $($checks:tt)*) => {
        test_kinds!([blocked classic compact counting]: $($checks)*);
    };
    ($kinds:tt: $($(#[$attribute:meta])? $check:ident),+ $(,)?) => {
        $(mod $check {
            test_kinds!(@each $kinds $check [$(#[$attribute])?]);
        })+
    };
    (@each [$($kind:ident)+] $check:ident $attributes:tt) => {
        $(test_kinds!(@one $kind $check $attributes);)+
    };
    (@one $kind:ident $check:ident [$($attributes:tt)*]) => {
        #[test]
        $($attributes)*
        fn $kind() {
            super::$check::<kind!($kind)>();
        }
    };
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::TestRunner {
    proptest::test_runner::TestRunner::new(proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, bloomline::Error>, words: &str) {
    let message = result.map(drop).expect_err(words).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// `contains_many` for the integers in `keys`.
pub fn answers<K: Kind>(filter: &Filter<K>, keys: std::ops::Range<u64>) -> Vec<bool> {
    let keys = Vec::from_iter(keys);
    let mut out = vec![false; keys.len()];
    filter.contains_many(&keys, &mut out);
    out
}

pub fn has_all<K: Kind>(filter: &Filter<K>, keys: std::ops::Range<u64>) -> bool {
    !answers(filter, keys).contains(&false)
}
