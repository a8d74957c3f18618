//! Every way to build one, and what it refuses afterwards.

use bloomline::plumbing::{StaticParts, StaticSpool};
use bloomline::{DynFilter, FilterKind, Key, Prehashed, StaticFilter};

use super::crowded;
use crate::kinds::{answers, assert_refused, has_all};
use crate::measure::scramble;

fn hashes(count: u64) -> Vec<Prehashed> {
    (0..count).map(scramble).map(Prehashed).collect()
}

#[test]
fn no_keys_make_a_filter_that_holds_nothing() {
    let filter = StaticFilter::from_keys(0..0, 0.5).unwrap();
    let filter = StaticFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert!(!answers(&filter, 0..1000).contains(&true));
    let health = filter.health();
    assert_eq!((health.estimated_keys, health.fpp), (0, 0.0));
}

#[test]
fn any_small_number_of_keys_is_found() {
    for count in (1..200).chain([4096, 4097]) {
        let filter = StaticFilter::from_keys(0..count, 0.003).unwrap();
        assert!(has_all(&filter, 0..count) && filter.capacity() == count);
        assert_eq!(filter.health().estimated_keys, count);
    }
}

#[test]
fn order_and_repeats_change_nothing() {
    for (count, given) in [(1, 100_000), (50, 100_000), (140_000, 300_000)] {
        let plain = StaticFilter::from_keys(0..count, 0.01).unwrap();
        let mixed = StaticFilter::from_keys((0..given).rev().map(|key| key % count), 0.01);
        assert!(mixed.unwrap().to_bytes() == plain.to_bytes(), "{count}");
    }
}

#[cfg(feature = "rayon")]
#[test]
fn the_number_of_threads_changes_nothing() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        (pool.unwrap()).install(|| StaticFilter::from_keys(0..400_000, 1e-3).unwrap())
    });
    assert!(one.to_bytes() == three.to_bytes() && has_all(&one, 0..400_000));
}

#[test]
fn hashes_that_crowd_every_layer_are_all_found() {
    let keys = crowded(20_000);
    let filter = StaticFilter::from_keys(&keys, 0.01).unwrap();
    assert!(filter.contains_each(&keys).all(|(_, found)| found));
    assert!(filter.size_in_bytes() < 11 * keys.len());
}

#[test]
fn a_collector_keeps_the_seed_and_the_key_settings() {
    let builder = DynFilter::builder(0).kind(FilterKind::Static);
    let mut keys = builder.fpp(1e-9).seed(7).ignore_case().collector();
    keys.extend(["Ada", "Grace", "ADA"]);
    let filter = StaticFilter::from_bytes(&keys.build().unwrap().to_bytes()).unwrap();
    assert!(filter.contains("ada") && !filter.contains("alan"));
    assert_eq!((filter.capacity(), filter.hasher().seed()), (2, 7));
}

#[test]
fn inserts_and_merges_are_refused() {
    let mut filter = DynFilter::from(StaticFilter::from_keys(0..100, 0.01).unwrap());
    let before = filter.clone();
    assert_refused(filter.try_insert(&100), "rebuild");
    assert_refused(filter.try_insert_many(&[0; 100]), "rebuild");
    assert_refused(filter.union(&before), "rebuild");
    assert_refused(filter.plan().build(), "rebuild");
    assert_refused(DynFilter::new(FilterKind::Static, 100, 0.01), "rebuild");
    assert!(filter.to_bytes() == before.to_bytes());
}

#[test]
fn a_spool_builds_the_same_filter() {
    let folder = tempfile::tempdir().unwrap();
    let builder = StaticFilter::builder(0).fpp(1e-3).seed(3);
    let mut spool = StaticSpool::new(builder.clone(), folder.path()).unwrap();
    let hasher = spool.hasher();
    let keys = Vec::from_iter((0..10_000).map(|key| Prehashed(key.hash_key(&hasher))));
    keys.chunks(999)
        .for_each(|keys| spool.extend(keys).unwrap());
    let mut reports = Vec::new();
    let filter = spool.build(|done, total| reports.push((done, total)));

    let mut collector = builder.collector();
    collector.extend(0..10_000);
    assert!(filter.unwrap().to_bytes() == collector.build().unwrap().to_bytes());
    assert!(reports.is_sorted() && reports.last().is_some_and(|(done, total)| done == total));
    assert_refused(
        StaticSpool::new(StaticFilter::builder(0).fpp(2.0), "."),
        "fpp",
    );
}

fn parts_of(keys: &[Prehashed], distinct: u64) -> (StaticParts, Vec<Vec<u8>>) {
    let parts = StaticParts::new(StaticFilter::builder(0).fpp(1e-3), distinct).unwrap();
    let built = (0..parts.count()).map(|index| {
        let ours = keys.iter().filter(|&&key| parts.part_of(key) == index);
        (parts.build_part(index, &Vec::from_iter(ours.copied()))).unwrap()
    });
    let built = built.collect();
    (parts, built)
}

#[test]
fn parts_add_up_to_the_same_filter() {
    for keys in [hashes(0), hashes(4096), crowded(5000), hashes(300_000)] {
        let (mut parts, built) = parts_of(&keys.repeat(2), keys.len() as u64);
        built.iter().for_each(|part| parts.push(part).unwrap());
        let whole = StaticFilter::from_keys(&keys, 1e-3).unwrap();
        assert!(parts.finish().unwrap().to_bytes() == whole.to_bytes());
    }
}

#[test]
fn parts_that_would_lose_keys_are_refused() {
    let keys = hashes(140_000);
    let (mut parts, built) = parts_of(&keys, 140_000);
    assert_refused(parts.build_part(0, &keys), "another part");
    assert_refused(parts.build_part(2, &[]), "part");
    assert_refused(
        parts.push(&parts_of(&keys[..10], 10).1[0]),
        "another filter",
    );
    assert_refused(parts.push(&built[1][..built[1].len() - 8]), "damaged");
    parts.push(&built[1]).unwrap();
    assert_refused(parts.push(&built[1]), "rising order");
    assert_refused(parts.finish(), "140000");
}
