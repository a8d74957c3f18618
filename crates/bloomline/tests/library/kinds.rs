//! What lets each check be written once, for every kind of filter.

use std::any::Any;

use bloomline::kind::{AnyKind, Kind};
use bloomline::{Builder, Filter, RotatingFilter};

/// What a call gave, which must be nothing or `Ok`.
pub trait Outcome {
    fn check(self);
}

impl Outcome for () {
    fn check(self) {}
}

impl Outcome for Result<(), bloomline::Error> {
    fn check(self) {
        self.unwrap();
    }
}

/// Makes a call that each kind has for itself, with a signature of its own.
macro_rules! call_own {
    (@each [$($kind:ident)*] $filter:expr, $call:tt) => {{
        let filter: &mut dyn std::any::Any = $filter;
        $(if let Some(filter) = filter.downcast_mut::<bloomline::Filter<kind!($kind)>>() {
            $crate::kinds::Outcome::check(call_own!(@one filter $call));
        } else)* {
            panic!("`call_own!` does not list this kind");
        }
    }};
    (@one $filter:ident ($($call:tt)*)) => { $filter.$($call)* };
    ($filter:expr, $($call:tt)*) => {
        call_own!(@each [blocked classic compact counting concurrent rotating scalable word concurrent_word] $filter, ($($call)*))
    };
}

pub fn builder<K: Kind>(capacity: u64) -> Builder<Filter<K>> {
    let mut builder = Some(Filter::builder(capacity));
    if let Some(rotating) = <dyn Any>::downcast_mut::<Option<Builder<RotatingFilter>>>(&mut builder)
    {
        *rotating = rotating.take().map(|builder| builder.buckets(3));
    }
    builder.unwrap()
}

pub fn empty<K: Kind>(capacity: u64, fpp: f64) -> Filter<K> {
    builder(capacity).fpp(fpp).build().unwrap()
}

/// Holds the integers below `keys`.
pub fn filled<K: Kind>(capacity: u64, keys: u64) -> Filter<K> {
    let mut filter = empty(capacity, 0.01);
    filter.try_insert_many(&Vec::from_iter(0..keys)).unwrap();
    filter
}

#[rustfmt::skip]
macro_rules! kind {
    (blocked) => { bloomline::kind::Fixed<bloomline::kind::Blocked> };
    (classic) => { bloomline::kind::Fixed<bloomline::kind::Classic> };
    (compact) => { bloomline::kind::Fixed<bloomline::kind::Compact> };
    (counting) => { bloomline::kind::Fixed<bloomline::kind::Counting> };
    (concurrent) => { bloomline::kind::Shared<bloomline::kind::Concurrent> };
    (rotating) => { bloomline::kind::Shared<bloomline::kind::Rotating> };
    (word) => { bloomline::kind::Fixed<bloomline::kind::Word> };
    (concurrent_word) => { bloomline::kind::Shared<bloomline::kind::Atomic<bloomline::kind::Word>> };
    (cuckoo) => { bloomline::kind::Cuckoo };
    (concurrent_cuckoo) => { bloomline::kind::ConcurrentCuckoo };
    (scalable) => { bloomline::kind::Scalable };
}

/// `test_kinds!(fixed: a, b)` makes the tests `a::blocked`, `a::classic` and so on, from functions
/// that are generic over the kind.
macro_rules! test_kinds {
    (all: $($checks:tt)*) => {
        test_kinds!([blocked classic compact counting concurrent rotating scalable word concurrent_word cuckoo]: $($checks)*);
    };
    // Those that take every key, however many and however often.
    (every: $($checks:tt)*) => {
        test_kinds!([blocked classic compact counting concurrent rotating scalable word concurrent_word]: $($checks)*);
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
pub fn answers<K: AnyKind>(filter: &Filter<K>, keys: std::ops::Range<u64>) -> Vec<bool> {
    let keys = Vec::from_iter(keys);
    let mut out = vec![false; keys.len()];
    filter.contains_many(&keys, &mut out);
    out
}

pub fn has_all<K: AnyKind>(filter: &Filter<K>, keys: std::ops::Range<u64>) -> bool {
    !answers(filter, keys).contains(&false)
}
