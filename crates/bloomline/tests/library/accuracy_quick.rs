//! Quick integers keep the rate on ids with patterns.

use bloomline::{DynFilter, FilterKind};

use crate::measure::{Findings, Rate};

/// A name, and the id for each number below 2^21.
type Pattern = (String, Box<dyn Fn(u64) -> i128>);

fn patterns() -> Vec<Pattern> {
    let mut all = Vec::<Pattern>::new();
    for shift in (0..=43).step_by(3).chain([16, 32, 43]) {
        all.push((
            format!("i << {shift}"),
            Box::new(move |i| (i << shift).into()),
        ));
    }
    for stride in [
        3,
        10,
        1000,
        4095,
        86_400,
        1_000_003,
        1_000_000_000,
        (1 << 32) + 1,
    ] {
        let timestamp = move |i: u64| (1_800_000_000_000_000_000 + i * stride).into();
        all.push((format!("times {stride} apart"), Box::new(timestamp)));
    }
    for (low, gap) in [(2, 22), (5, 22), (4, 32), (10, 32), (8, 51)] {
        let packed = move |i: u64| (i >> low << gap | i & ((1 << low) - 1)).into();
        all.push((
            format!("{low} low bits and the rest from bit {gap}"),
            Box::new(packed),
        ));
    }
    all.push(("negative".into(), Box::new(|i| -i128::from(i))));
    all.push((
        "either sign".into(),
        Box::new(|i| i128::from(i / 2) ^ -i128::from(i % 2)),
    ));
    all.push((
        "reversed bits".into(),
        Box::new(|i| i.reverse_bits().into()),
    ));
    all.push(("reversed bytes".into(), Box::new(|i| i.swap_bytes().into())));
    all.push(("floats".into(), Box::new(|i| (i as f64).to_bits().into())));
    all
}

/// Fills a filter for each seed, and asks each for the ids that come next.
fn check(kind: FilterKind, capacity: u64, fpp: f64, seeds: u64, queries: u64) {
    check_hash(true, kind, capacity, fpp, seeds, queries);
}

fn check_hash(quick: bool, kind: FilterKind, capacity: u64, fpp: f64, seeds: u64, queries: u64) {
    let mut settings = bloomline::KeySettings::default();
    settings.quick_integers = quick;
    let mut findings = Findings::of::<DynFilter>();
    for (name, id) in patterns() {
        let ids = Vec::from_iter((0..capacity + queries).map(id));
        let (members, others) = ids.split_at(capacity as usize);
        let mut found = vec![false; others.len()];
        let rates = Vec::from_iter((0..seeds).map(|seed| {
            let builder = DynFilter::builder(capacity).kind(kind).fpp(fpp).seed(seed);
            let mut filter = builder.key_settings(settings).build().unwrap();
            filter.try_insert_many(members).unwrap();
            filter.contains_many(others, &mut found);
            found.iter().filter(|&&hit| hit).count() as f64 / queries as f64
        }));
        let worst = rates.iter().copied().fold(0.0, f64::max);
        let mut rate = Rate::mean_of(rates);
        rate.error = rate.error.max((fpp / (seeds * queries) as f64).sqrt());
        let measurement = format!("{kind}, {capacity} keys, {name}: {rate}, at worst {worst:.2e}");
        findings.check(rate.is_at_most(fpp) && worst < 1.7 * fpp, measurement);
    }
}

#[test]
fn small_filters_hold_the_rate() {
    for quick in [true, false] {
        check_hash(quick, FilterKind::Blocked, 300, 0.01, 12, 20_000);
        check_hash(quick, FilterKind::Blocked, 1000, 0.01, 12, 20_000);
        check_hash(quick, FilterKind::Blocked, 5000, 0.01, 12, 20_000);
    }
    // This rate has layout 1.
    check(FilterKind::Blocked, 5000, 0.02, 12, 10_000);
}

#[test]
fn large_filters_hold_the_rate() {
    check(FilterKind::Blocked, 1_000_000, 0.01, 2, 500_000);
    check(FilterKind::Blocked, 100_000, 1e-3, 2, 500_000);
    check(FilterKind::Blocked, 100_000, 1e-4, 2, 1_500_000);
}

#[test]
fn word_filters_hold_the_rate_with_either_hash() {
    for quick in [true, false] {
        check_hash(quick, FilterKind::Word, 300, 0.01, 12, 20_000);
        check_hash(quick, FilterKind::Word, 5000, 0.01, 12, 20_000);
        check_hash(quick, FilterKind::Word, 1_000_000, 0.01, 2, 500_000);
        check_hash(quick, FilterKind::Word, 100_000, 1e-3, 2, 500_000);
    }
}

#[test]
fn cuckoo_filters_hold_the_rate_with_either_hash() {
    // These rates leave the filters no slack.
    for quick in [true, false] {
        check_hash(quick, FilterKind::Cuckoo, 300, 0.004, 4, 20_000);
        check_hash(quick, FilterKind::Cuckoo, 5000, 0.007, 4, 20_000);
        check_hash(quick, FilterKind::Cuckoo, 260_000, 0.0009, 2, 200_000);
    }
}

#[test]
fn the_other_layouts_hold_the_rate() {
    for kind in [
        FilterKind::Classic,
        FilterKind::Compact,
        FilterKind::Counting,
    ] {
        check(kind, 20_000, 1e-3, 2, 200_000);
    }
}
