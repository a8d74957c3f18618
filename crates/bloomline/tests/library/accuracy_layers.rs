//! Filters of several arrays hold their rate overall.

use bloomline::kind::{Rotating, Scalable};
use bloomline::{RotatingFilter, ScalableFilter};

use crate::measure::{Findings, Keys};

/// Measures whenever the filter is about to grow, which is when its rate peaks.
fn check_growth(initial: u64, fpp: f64, until: u64, queries: u64) {
    let mut findings = Findings::of::<Scalable>();
    let mut filter = ScalableFilter::new(initial, fpp).unwrap();
    let mut held = 0;
    while held < until {
        let keys = filter.capacity().min(until);
        Keys::Sequential.insert(&mut filter, held..keys);
        held = keys;
        let (rate, health) = (
            Keys::Sequential.rate(&filter, until, queries),
            filter.health(),
        );
        let miscount = 100.0 * (health.estimated_keys as f64 / keys as f64 - 1.0);
        let holds = rate.is_at_most(fpp)
            && rate.is_near(health.fpp, 0.05)
            && !health.over_capacity
            && (keys < 100_000 || miscount.abs() < 1.0);
        let (layers, bits) = (
            filter.layers(),
            filter.size_in_bytes() as f64 * 8.0 / keys as f64,
        );
        let figures = format!(
            "measured {rate}, model {:.3e}, count {miscount:+.2}%",
            filter.plan().fpp_at(keys)
        );
        findings.check(
            holds,
            format!(
                "from {initial} at {fpp:e}: {keys} keys, {layers} layers, {bits:.1} bits: {figures}"
            ),
        );
        while held < until && filter.layers() == layers {
            filter.insert(&held).unwrap();
            held += 1;
        }
    }
    assert_eq!(Keys::Sequential.found(&filter, 0..until), until);
}

#[test]
fn a_scalable_filter_holds_its_rate_as_it_grows() {
    check_growth(100, 0.01, 1_000_000, 1_000_000);
    check_growth(1, 0.1, 200_000, 200_000);
    check_growth(1000, 0.5, 500_000, 100_000);
}

#[test]
#[ignore = "slow: inserts 1e8 keys"]
fn slow_a_scalable_filter_holds_its_rate_to_1e8_keys() {
    check_growth(100, 0.01, 100_000_000, 2_000_000);
}

#[test]
fn unlucky_first_layers_do_not_break_the_rate() {
    let rate_with = |seed| {
        let mut filter = ScalableFilter::builder(100)
            .fpp(0.01)
            .seed(seed)
            .build()
            .unwrap();
        Keys::Sequential.insert(&mut filter, 0..25_500);
        filter.health().fpp
    };
    let worst = (0..100).map(rate_with).fold(0.0, f64::max);
    Findings::of::<Scalable>().check(worst < 0.01, format!("worst of 100 seeds: {worst:.3e}"));
}

/// Fills every bucket to capacity, with `step` keys that the one before did not have.
fn check_window(findings: &mut Findings, capacity: u64, fpp: f64, buckets: u32, step: u64) {
    let mut filter = RotatingFilter::new(capacity, fpp, buckets).unwrap();
    // Two more than fit, so that the ring has wrapped.
    let periods = u64::from(buckets) + 2;
    for period in 0..periods {
        filter.rotate();
        Keys::Sequential.insert(&mut filter, period * step..period * step + capacity);
    }
    let end = (periods - 1) * step + capacity;
    assert_eq!(
        Keys::Sequential.found(&filter, 2 * step..end),
        end - 2 * step
    );

    let miscounts = (1..=buckets).map(|newest| {
        let distinct = capacity + u64::from(newest - 1) * step;
        100.0 * (filter.estimated_keys(..newest) as f64 / distinct as f64 - 1.0).abs()
    });
    let worst = miscounts.fold(0.0, f64::max);
    let (rate, health) = (
        Keys::Sequential.rate(&filter, end, (5e3 / fpp) as u64),
        filter.health(),
    );
    assert_eq!(health.estimated_keys, filter.estimated_keys(..));
    let holds = rate.is_at_most(fpp)
        && rate.is_near(health.fpp, 0.05)
        && !health.over_capacity
        && worst < 2.0;
    let figures = format!(
        "measured {rate}, model {:.3e}, worst count {worst:.2}%",
        filter.plan().fpp()
    );
    findings.check(
        holds,
        format!("{buckets} x {capacity} ({step} new) at {fpp:e}: {figures}"),
    );
}

#[test]
fn a_full_window_holds_its_rate_and_counts_its_keys() {
    let mut findings = Findings::of::<Rotating>();
    for (capacity, fpp, buckets, step) in [
        (100_000, 0.01, 1, 100_000),
        (100_000, 0.01, 7, 30_000),
        (100_000, 0.01, 7, 100_000),
        (100_000, 0.1, 7, 100_000),
        (10_000, 0.01, 7, 10_000),
        (10_000, 0.01, 24, 10_000),
        (50_000, 0.01, 24, 50_000),
        (50_000, 0.01, 24, 10_000),
    ] {
        check_window(&mut findings, capacity, fpp, buckets, step);
    }
}

#[test]
#[ignore = "slow: inserts 4e7 keys"]
fn slow_large_windows_hold_their_rate_and_count_their_keys() {
    let mut findings = Findings::of::<Rotating>();
    check_window(&mut findings, 1_000_000, 0.01, 7, 300_000);
    check_window(&mut findings, 1_000_000, 0.01, 24, 1_000_000);
    check_window(&mut findings, 50_000, 0.1, 100, 50_000);
}
