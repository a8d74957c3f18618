//! The rate asked for is the rate delivered, and the model predicts it.

use bloomline::kind::Kind;
use bloomline::{Filter, Plan, Prehashed};

use crate::kinds::builder;
use crate::measure::{Findings, Keys, Rate, scramble};

test_kinds!(fixed:
    every_rate_holds,
    a_forced_k_holds_the_rate,
    #[ignore = "slow: billions of queries"] slow_a_million_keys_hold_every_rate,
    #[ignore = "slow: formats 1e8 keys"] slow_every_key_shape_holds_a_tight_rate,
    #[ignore = "slow: a million filters"] slow_small_filters_hold_tight_rates,
    #[ignore = "slow: 4e8 queries"] slow_tiny_filters_hold_one_in_ten_million,
    #[ignore = "slow: 4e8 queries"] slow_the_rate_keeps_falling_with_memory,
);

test_kinds!([blocked classic compact counting word]:
    every_key_shape_holds_the_rate,
    tiny_filters_hold_the_rate_on_average,
);

#[test]
fn a_word_filter_holds_every_rate_with_every_k() {
    let rates = [0.9, 0.5, 0.1, 1e-2, 3e-3, 1e-3].map(|fpp| (fpp, None));
    let forced = (1..=8).map(|k| (0.04, Some(k)));
    check_all::<kind!(word)>(rates.into_iter().chain(forced).map(|(fpp, k)| {
        let builder = builder::<kind!(word)>(300_000).fpp(fpp);
        let plan = k.map_or(builder.clone(), |k| builder.k(k)).plan().unwrap();
        check_full(plan, fpp, Keys::Sequential, 1e4)
    }));
}

/// Hashes that share their top bits fill a stretch of a vast filter, which `locate` need not allocate.
#[test]
fn layout_2_holds_its_rate_where_the_block_count_is_near_a_power_of_two() {
    const STRETCH: u64 = 1024;
    let mut findings = Findings::of::<kind!(blocked)>();
    for (power, offset) in [12, 24, 26, 32]
        .into_iter()
        .flat_map(|power| [(power, 0), (power, 1)])
    {
        let blocks = (1 << power) - offset;
        let vast = builder::<kind!(blocked)>(50 * blocks)
            .memory(64 * blocks)
            .layout(2);
        let vast = vast.plan().unwrap();
        let locate = |index| {
            let hash = Prehashed(scramble(index) >> (power - STRETCH.ilog2()));
            let location = vast.locate(&hash, 2).unwrap();
            (location.block as usize, location.mask)
        };
        let mut stretch = vec![[0; 64]; STRETCH as usize];
        for (block, mask) in (0..50 * STRETCH).map(locate) {
            stretch[block] = std::array::from_fn(|at| stretch[block][at] | mask[at]);
        }
        let passes = |(block, mask): &(usize, [u8; 64])| {
            (0..64).all(|at| mask[at] & !stretch[*block][at] == 0)
        };
        let rate = (1 << 32..).take(200_000).map(locate).filter(passes).count() as f64 / 2e5;
        // Four standard errors, of the sample and of the stretch's own luck.
        let holds = (rate / vast.fpp() - 1.0).abs() < 0.1;
        findings.check(
            holds,
            format!("{blocks} blocks: {rate}, model {}", vast.fpp()),
        );
    }
}

/// Fills a filter to capacity, and queries it until about `hits` absent keys have passed.
fn check_full<K: Kind>(plan: Plan<Filter<K>>, asked: f64, keys: Keys, hits: f64) -> (bool, String) {
    let (mut filter, capacity) = (plan.build().unwrap(), plan.capacity());
    keys.insert(&mut filter, 0..capacity);
    assert_eq!(keys.found(&filter, 0..capacity), capacity);
    let rate = keys.rate(&filter, capacity, (hits / asked) as u64);
    let (model, health) = (plan.fpp(), filter.health().fpp);
    let holds = model <= asked
        && rate.is_at_most(asked)
        && rate.is_near(model, 0.05)
        && rate.is_near(health, 0.05);
    let (k, bits) = (plan.k(), plan.bits_per_key());
    let figures = format!("measured {rate}, model {model:.3e}, health {health:.3e}");
    (
        holds,
        format!("{capacity} {keys:?} at {asked:e}, k {k}, {bits:.2} bits: {figures}"),
    )
}

fn plan<K: Kind>(capacity: u64, fpp: f64) -> Plan<Filter<K>> {
    builder::<K>(capacity).fpp(fpp).plan().unwrap()
}

fn check_all<K: Kind>(checks: impl IntoIterator<Item = (bool, String)>) {
    let mut findings = Findings::of::<K>();
    for (holds, measurement) in checks {
        findings.check(holds, measurement);
    }
}

fn every_rate_holds<K: Kind>() {
    let cases = [
        (0.9, 1e5),
        (0.5, 1e5),
        (0.1, 5e4),
        (1e-2, 2e4),
        (1e-3, 5e3),
        (1e-4, 2e3),
    ];
    check_all::<K>(
        cases.map(|(fpp, hits)| check_full(plan::<K>(300_000, fpp), fpp, Keys::Sequential, hits)),
    );
}

fn slow_a_million_keys_hold_every_rate<K: Kind>() {
    let cases = [
        (0.5, 1e6),
        (0.1, 1e6),
        (1e-2, 1e5),
        (1e-3, 4e4),
        (1e-4, 1e4),
        (1e-5, 4e3),
        (1e-6, 2e3),
    ];
    check_all::<K>(
        cases.map(|(fpp, hits)| check_full(plan::<K>(1_000_000, fpp), fpp, Keys::Sequential, hits)),
    );
}

fn every_key_shape_holds_the_rate<K: Kind>() {
    check_all::<K>(Keys::ALL.map(|keys| check_full(plan::<K>(300_000, 0.01), 0.01, keys, 1e4)));
}

fn slow_every_key_shape_holds_a_tight_rate<K: Kind>() {
    check_all::<K>(Keys::ALL.map(|keys| check_full(plan::<K>(1_000_000, 1e-3), 1e-3, keys, 2e4)));
}

fn a_forced_k_holds_the_rate<K: Kind>() {
    check_all::<K>((1..=16).map(|k| {
        let plan = builder::<K>(200_000).fpp(0.01).k(k).plan().unwrap();
        assert_eq!(plan.k(), k);
        check_full(plan, 0.01, Keys::Random, 1e4)
    }));
}

/// The mean rate of many filters, each filled with keys of its own.
fn mean_rate<K: Kind>(plan: Plan<Filter<K>>, filters: u64, queries: u64) -> Rate {
    let (mut filter, capacity) = (plan.build().unwrap(), plan.capacity());
    Rate::mean_of((0..filters).map(|index| {
        let first = (capacity << 40) + index * (capacity + queries);
        call_own!(&mut filter, clear());
        Keys::Sequential.insert(&mut filter, first..first + capacity);
        Keys::Sequential
            .rate(&filter, first + capacity, queries)
            .mean
    }))
}

/// Most small filters have room to spare in their last block. These are the ones with none.
fn tightest_plans<K: Kind>(fpp: f64) -> impl Iterator<Item = Plan<Filter<K>>> {
    [1, 2, 3, 4, 8, 32].into_iter().map(move |blocks| {
        let fits = |plan: &Plan<_>| plan.size_in_bytes() <= blocks * 64;
        let plans = (1..).map(|capacity| plan::<K>(capacity, fpp));
        plans.take_while(fits).last().unwrap()
    })
}

fn check_small<K: Kind>(cases: &[(f64, u64)]) {
    check_all::<K>(cases.iter().flat_map(|&(fpp, filters)| {
        tightest_plans::<K>(fpp).map(move |plan| {
            let rate = mean_rate(plan, filters, (2.0 / fpp) as u64 + 100);
            let (capacity, k, blocks) = (plan.capacity(), plan.k(), plan.size_in_bytes() / 64);
            let figures = format!(
                "measured {rate}, {:.3} of the model",
                rate.mean / plan.fpp()
            );
            let holds = rate.is_at_most(fpp) && rate.is_near(plan.fpp(), 0.05);
            (
                holds,
                format!("{capacity} keys in {blocks} blocks at {fpp:e}, k {k}: {figures}"),
            )
        })
    }));
}

fn tiny_filters_hold_the_rate_on_average<K: Kind>() {
    check_small::<K>(&[(0.5, 300), (0.1, 1000), (0.01, 3000), (1e-3, 1000)]);

    let plans = (1..=100).map(|capacity| plan::<K>(capacity, 0.01));
    let (models, rates): (Vec<_>, Vec<_>) = plans
        .map(|plan| (plan.fpp(), mean_rate(plan, 200, 500)))
        .unzip();
    assert!(rates.iter().all(|rate| rate.is_at_most(0.01)), "{rates:?}");
    let ratio = rates.iter().map(|rate| rate.mean).sum::<f64>() / models.iter().sum::<f64>();
    check_all::<K>([(
        (ratio - 1.0).abs() < 0.05,
        format!("1 to 100 keys: {ratio:.3} of the model"),
    )]);
}

fn slow_small_filters_hold_tight_rates<K: Kind>() {
    check_small::<K>(&[(1e-3, 10_000), (1e-4, 2500), (1e-5, 400)]);
}

fn slow_tiny_filters_hold_one_in_ten_million<K: Kind>() {
    check_all::<K>([1, 2, 10, 100].map(|capacity| {
        let hits_with = |seed| {
            let mut filter = builder::<K>(capacity).fpp(1e-7).seed(seed).build().unwrap();
            Keys::Sequential.insert(&mut filter, 0..capacity);
            Keys::Sequential.found(&filter, capacity..capacity + 100_000)
        };
        let hits: u64 = (0..1000).map(hits_with).sum();
        (
            hits <= 30,
            format!("{capacity} keys at 1e-7: {hits} hits in 1e8"),
        )
    }));
}

fn slow_the_rate_keeps_falling_with_memory<K: Kind>() {
    let mut previous = 1.0;
    check_all::<K>([10.0, 20.0, 40.0, 250.0].map(|bits| {
        let mut filter = builder::<K>(100_000).bits_per_key(bits).build().unwrap();
        Keys::Sequential.insert(&mut filter, 0..100_000);
        let (rate, model) = (
            Keys::Sequential.rate(&filter, 100_000, 100_000_000),
            filter.plan().fpp(),
        );
        let holds = rate.mean <= previous && rate.is_near(model, 0.05);
        previous = rate.mean;
        (
            holds,
            format!("{bits} bits a key: measured {rate}, model {model:.3e}"),
        )
    }));
}
