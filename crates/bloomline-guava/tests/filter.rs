//! What holds for any keys: batches, threads, merging, funnels and bad arguments.

use std::thread;

use bloomline_guava::{
    Digest, Error, Funnel, GuavaFilter, LongFunnel, NoFunnel, Plan, Sink, Strategy,
    UnencodedCharsFunnel,
};
use proptest::collection::vec;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_assert_eq, proptest};

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn batches_answer_as_single_calls_do(
        capacity in 1..2_000_u64,
        k in 1..40_u32,
        strategy in select(&[Strategy::Mitz32, Strategy::Mitz64]),
        // A narrow range, so that keys repeat within a batch.
        keys in vec(-300..300_i64, 0..700),
        probes in vec(-600..600_i64, 0..700),
    ) {
        let plan = Plan::new(capacity, 0.01)?.with_k(k)?.with_strategy(strategy);
        let (single, batch) = (plan.build(LongFunnel)?, plan.build(LongFunnel)?);

        let mut new = vec![true; keys.len()];
        batch.insert_many_if_new(&keys, &mut new);
        prop_assert_eq!(new, Vec::from_iter(keys.iter().map(|key| single.insert_if_new(key))));
        prop_assert_eq!(&batch, &single);

        let mut found = vec![true; probes.len()];
        batch.contains_many(&probes, &mut found);
        prop_assert_eq!(found, Vec::from_iter(probes.iter().map(|key| single.contains(key))));
    }

    #[test]
    fn unencoded_chars_are_utf16_at_any_length(text in "[a布😀]{0,100}") {
        let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        prop_assert_eq!(UnencodedCharsFunnel.digest(&text), Digest::of(&bytes));
    }
}

#[test]
fn a_sink_joins_little_endian_fields_with_nothing_between() {
    let mut sink = Sink::new();
    sink.put_byte(-1).put_short(0x0102).put_int(3).put_long(-2);
    sink.put_float(1.0).put_double(-0.0).put_boolean(true);
    sink.put_char(0xd800)
        .put_string("é")
        .put_unencoded_chars("é")
        .put_bytes(b"z");
    let bytes = b"\xff\x02\x01\x03\0\0\0\xfe\xff\xff\xff\xff\xff\xff\xff\
                  \0\0\x80\x3f\0\0\0\0\0\0\0\x80\x01\
                  \0\xd8\xc3\xa9\xe9\0z";
    assert_eq!(sink.finish(), Digest::of(bytes));
}

#[test]
fn racing_inserts_lose_no_bit() {
    let keys = Vec::from_iter(0..40_000);
    let serial = GuavaFilter::new(LongFunnel, 40_000, 0.01).unwrap();
    let shared = serial.clone();
    serial.insert_many(&keys);
    thread::scope(|scope| {
        for part in keys.chunks(5_000) {
            scope.spawn(|| shared.insert_many(part));
        }
    });
    assert_eq!(shared, serial);
}

#[test]
fn a_clone_outlives_clearing_the_original() {
    let mut filter = GuavaFilter::new(LongFunnel, 100, 0.01).unwrap();
    filter.insert(&1);
    let copy = filter.clone();
    filter.clear();
    assert_eq!(filter.health().fill_ratio, 0.0);
    assert!(copy.contains(&1));
    assert_ne!(copy, filter);
}

#[derive(Clone, PartialEq)]
struct Salted(i64);

impl Funnel for Salted {
    type Key = i64;

    fn digest(&self, key: &i64) -> Digest {
        Sink::new().put_long(self.0).put_long(*key).finish()
    }
}

#[test]
fn a_refused_merge_names_the_difference_and_changes_nothing() {
    let plan = Plan::new(100, 0.01).unwrap();
    let target = plan.build(Salted(0)).unwrap();
    target.insert(&1);
    let before = target.clone();

    for (plan, salt, cause) in [
        (Plan::new(200, 0.01).unwrap(), 0, "1920 bits"),
        (plan.with_k(6).unwrap(), 0, "k = 6"),
        (plan.with_strategy(Strategy::Mitz32), 0, "MITZ_32"),
        (plan, 1, "funnels"),
    ] {
        let other = plan.build(Salted(salt)).unwrap();
        other.insert(&2);
        let message = target.union(&other).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert_eq!(target, before);
    }
}

#[test]
fn bad_arguments_are_named() {
    let refusal = |capacity, fpp| {
        GuavaFilter::new(NoFunnel, capacity, fpp)
            .unwrap_err()
            .to_string()
    };
    for fpp in [0.0, 1.0, 2.0, 5.0, -0.1, f64::NAN, f64::INFINITY] {
        assert!(refusal(100, fpp).contains("fpp must be above 0 and below 1"));
    }
    assert!(refusal(1, 1e-78).contains("fpp 1e-78 is too small"));
    assert!(refusal(1, 0.9).contains("raise the capacity"));
    for capacity in [10_u64.pow(18), u64::MAX] {
        assert!(refusal(capacity, 0.01).contains(&format!("capacity {capacity}")));
    }
    for k in [0, 256, 257] {
        let plan = Plan::new(100, 0.01).unwrap().with_k(k);
        assert!(matches!(plan, Err(Error::InvalidK { .. })));
    }
}

#[test]
#[should_panic(expected = "`out` has 1 slots for 2 keys")]
fn a_batch_needs_room_for_every_answer() {
    let filter = GuavaFilter::new(LongFunnel, 100, 0.01).unwrap();
    filter.contains_many(&[1, 2], &mut [false]);
}
