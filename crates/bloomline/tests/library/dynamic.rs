//! A `DynFilter` is the typed filter of its kind.

use std::time::{Duration, SystemTime};

use bloomline::kind::Kind;
use bloomline::{BlockedFilter, DynFilter, Error, Filter, FilterKind, RotatingFilter};

use crate::kinds::{answers, assert_refused, has_all};

const KINDS: [FilterKind; 7] = [
    FilterKind::Word,
    FilterKind::Blocked,
    FilterKind::Classic,
    FilterKind::Compact,
    FilterKind::Counting,
    FilterKind::Scalable,
    FilterKind::Rotating,
];

test_kinds!(every: it_does_what_the_typed_filter_does);

fn it_does_what_the_typed_filter_does<K: Kind>()
where
    Filter<K>: Into<DynFilter> + TryFrom<DynFilter, Error = Error>,
{
    let mut typed = Filter::<K>::builder(500)
        .fpp(0.002)
        .seed(3)
        .build()
        .unwrap();
    let plan = DynFilter::builder(500)
        .kind(typed.kind())
        .fpp(0.002)
        .seed(3)
        .plan()
        .unwrap();
    assert_eq!(
        (plan.kind(), plan.size_in_bytes(), plan.fpp_at(900)),
        (
            typed.kind(),
            typed.plan().size_in_bytes(),
            typed.plan().fpp_at(900)
        )
    );

    let mut any = plan.build().unwrap();
    let keys = Vec::from_iter((0..900u64).map(|key| key % 450));
    let (mut ours, mut theirs) = (vec![false; 900], vec![false; 900]);
    any.try_insert_many_if_new(&keys, &mut ours).unwrap();
    typed.try_insert_many_if_new(&keys, &mut theirs).unwrap();
    assert_eq!(ours, theirs);
    assert_eq!(
        any.try_insert_if_new("ada").unwrap(),
        typed.try_insert_if_new("ada").unwrap()
    );
    assert!(any.contains("ada"));
    assert_eq!(answers(&any, 0..5000), answers(&typed, 0..5000));
    assert_eq!(
        (any.health(), any.capacity(), any.target_fpp()),
        (typed.health(), typed.capacity(), typed.target_fpp())
    );

    let bytes = typed.to_bytes();
    assert_eq!(any.to_bytes(), bytes);
    assert_eq!(DynFilter::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    assert_eq!(DynFilter::read_from(&bytes[..]).unwrap().to_bytes(), bytes);
    assert_eq!(
        Filter::<K>::try_from(typed.into()).unwrap().to_bytes(),
        bytes
    );
    any.clear();
    assert_eq!(any.to_bytes(), plan.build().unwrap().to_bytes());
}

#[test]
fn what_a_kind_cannot_do_names_the_kind() {
    use FilterKind::*;
    for kind in KINDS {
        let filled = |keys: std::ops::Range<u64>| {
            let mut filter = DynFilter::new(kind, 1000, 1e-3).unwrap();
            filter.try_insert_many(&Vec::from_iter(keys)).unwrap();
            filter
        };
        let check = |able: bool, result: Result<(), Error>, operation: &str| match able {
            true => result.unwrap(),
            false => assert_refused(result, &format!("a {kind} filter cannot {operation}")),
        };
        let (merges, intersects) = (
            !matches!(kind, Scalable | Rotating),
            matches!(kind, Blocked | Word | Classic | Counting),
        );

        let mut filter = filled(0..100);
        check(merges, filter.union(&filled(100..200)), "be merged");
        assert_eq!(has_all(&filter, 0..200), merges);
        check(
            intersects,
            filter.intersect(&filled(50..150)),
            "be intersected",
        );
        assert!(has_all(&filter, 50..100) && filter.contains(&0) != intersects);
        check(
            kind == Counting,
            filter.remove(&50).map(drop),
            "remove keys",
        );
        assert_eq!(filter.contains(&50), kind != Counting);
        check(kind == Rotating, filter.rotate(), "rotate");

        let builder = DynFilter::builder(10).kind(kind);
        check(
            kind == Rotating,
            builder.clone().buckets(3).plan().map(drop),
            "rotate, or have buckets",
        );
        check(
            kind == Scalable,
            builder.memory_limit(1 << 20).plan().map(drop),
            "have a memory limit",
        );
    }
}

#[test]
fn kinds_do_not_mix() {
    let compact = DynFilter::new(FilterKind::Compact, 10, 0.1).unwrap();
    let mut blocked = DynFilter::new(FilterKind::Blocked, 10, 0.1).unwrap();
    assert_refused(
        blocked.union(&compact),
        "differ in kind: blocked against compact",
    );
    assert_refused(
        BlockedFilter::try_from(compact),
        "expected blocked, found compact",
    );
}

#[test]
fn it_goes_by_the_clock() {
    let (hour, now) = (Duration::from_secs(3600), SystemTime::UNIX_EPOCH);
    let typed = RotatingFilter::builder(10)
        .buckets(3)
        .window(2 * hour)
        .build()
        .unwrap();
    let mut filter = DynFilter::from(typed);
    assert_eq!(filter.period(), Some(hour));
    filter.rotate_to(now).unwrap();
    filter.try_insert("ada").unwrap();
    filter.rotate_to(now + 3 * hour).unwrap();
    assert!(!filter.contains("ada"));
}

#[test]
fn a_refused_batch_keeps_the_keys_before_it_at_every_length() {
    for length in [3, 8, 9, 200] {
        let builder = DynFilter::builder(2).kind(FilterKind::Scalable).fpp(1e-4);
        let mut filter = builder.memory_limit(64).build().unwrap();
        let mut is_new = vec![true; length];
        let outcome = filter.try_insert_many_if_new(&Vec::from_iter(0..length), &mut is_new);
        assert_refused(outcome, "memory limit");
        assert!(is_new[..2] == [true; 2] && !is_new[2..].contains(&true) && has_all(&filter, 0..2));
    }
}

#[test]
fn kinds_parse_in_any_case() {
    for kind in KINDS {
        let shouted = format!(" {} ", kind.to_string().to_uppercase());
        assert_eq!(shouted.parse::<FilterKind>().unwrap(), kind);
    }
    assert_refused(
        "quotient".parse::<FilterKind>(),
        "one of blocked, classic, ",
    );
}

#[cfg(feature = "serde")]
#[test]
fn kinds_and_health_serialize() {
    assert_eq!(
        serde_json::to_string(&FilterKind::Compact).unwrap(),
        r#""compact""#
    );
    assert_eq!(
        serde_json::from_str::<FilterKind>(r#""Compact""#).unwrap(),
        FilterKind::Compact
    );
    let health = BlockedFilter::from_keys(0..3, 0.01).unwrap().health();
    assert_eq!(serde_json::to_value(health).unwrap()["estimated_keys"], 3);
}
