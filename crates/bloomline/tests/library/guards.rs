//! Runs that would lose keys, or break a rate, are stopped.

use std::time::Duration;

use bloomline::{
    Ability, BlockedFilter, CompactFilter, ConcurrentFilter, DynFilter, Error, ErrorCode,
    FilterKind, KeySettings, KeyType, MaybeMapped, RotatingFilter,
};

use crate::kinds::assert_refused;

fn holding(kind: FilterKind, capacity: u64, keys: std::ops::Range<u64>) -> DynFilter {
    let mut collector = DynFilter::builder(capacity).kind(kind).collector();
    collector.extend(keys);
    collector.build().unwrap()
}

fn kinds_that(can: impl Fn(FilterKind) -> bool) -> impl Iterator<Item = FilterKind> {
    FilterKind::ALL
        .iter()
        .copied()
        .filter(move |&kind| can(kind))
}

fn has_a_budget(kind: FilterKind) -> bool {
    kind.can(Ability::Deduplicate) && !kind.can(Ability::Grow)
}

#[test]
fn de_duplication_stops_past_the_capacity_and_before_three_times_the_rate() {
    for kind in kinds_that(has_a_budget) {
        for (capacity, fpp) in [(1, 0.01), (300, 1e-4), (20_000, 0.2), (20_000, 1e-6)] {
            let Ok(mut filter) = DynFilter::new(kind, capacity, fpp) else {
                assert!(kind == FilterKind::Word && fpp < 1e-3);
                continue;
            };
            let refused = |key: &u64| filter.try_insert_if_new(key).is_err();
            let offered = (0..1_000_000).find(refused).unwrap();
            let (plan, case) = (filter.plan(), format!("{kind} {capacity} {fpp}: {offered}"));
            assert!(offered >= capacity, "{case}");
            // The last key met the rate of those before it.
            assert!(plan.fpp_at(offered - 1) <= 3.0 * plan.fpp(), "{case}");
            let again = filter.try_insert_if_new(&offered).unwrap_err();
            assert_eq!(again.code(), ErrorCode::Full, "{case}");
        }
    }
    let mut growing = DynFilter::new(FilterKind::Scalable, 10, 0.01).unwrap();
    assert!((0..1000).all(|key| growing.try_insert_if_new(&key).is_ok()));
}

#[test]
fn a_batch_is_de_duplicated_whole_or_not_at_all() {
    for kind in [FilterKind::Blocked, FilterKind::Rotating] {
        let mut filter = DynFilter::new(kind, 10_000, 0.01).unwrap();
        let mut is_new = vec![true; 50_000];
        let too_many = filter.try_insert_many_if_new(&Vec::from_iter(0..50_000), &mut is_new);
        assert_refused(too_many, "capacity of 10000");
        assert!(filter.is_blank() && !is_new.contains(&true));

        let repeats = Vec::from_iter((0..50_000).map(|key| key % 10_000));
        filter
            .try_insert_many_if_new(&repeats, &mut is_new)
            .unwrap();
        assert!(is_new[..100] == [true; 100] && !is_new[10_000..].contains(&true));
    }
}

#[test]
fn the_budget_counts_keys_however_they_came() {
    let mut inserted = DynFilter::new(FilterKind::Blocked, 1000, 0.01).unwrap();
    inserted.try_insert_many(&Vec::from_iter(0..5000)).unwrap();
    let loaded = DynFilter::from_bytes(&inserted.to_bytes()).unwrap();
    let converted = BlockedFilter::try_from(inserted.clone()).unwrap().into();
    for mut filter in [inserted, loaded, converted] {
        assert_refused(filter.try_insert_if_new("new"), "capacity of 1000");
        filter.clear();
        assert!(filter.try_insert_if_new("new").unwrap());
    }
}

#[test]
fn a_tiny_filter_has_room_until_it_is_full() {
    for (capacity, seed) in (1..=40).flat_map(|capacity| (0..20).map(move |seed| (capacity, seed)))
    {
        let mut keys = DynFilter::builder(0).fpp(1e-4).seed(seed).collector();
        keys.extend(0..capacity);
        let room = keys.build().unwrap().room();
        assert!(room.is_ok(), "{capacity} keys, seed {seed}");
    }
}

#[test]
fn a_list_to_remove_may_have_a_few_strays_but_not_many() {
    for kind in kinds_that(|kind| kind.can(Ability::Remove)) {
        let full = holding(kind, 20_000, 0..20_000);
        let strays = (1 << 40..).filter(|key| !full.contains(key));
        let remove = |keys: Vec<u64>| {
            let (mut filter, mut removed) = (full.clone(), vec![false; keys.len()]);
            let outcome = filter.remove_many(&keys, &mut removed);
            let count = removed.iter().filter(|&&removed| removed).count();
            if outcome.is_err() {
                assert!(count == 0 && (0..20_000).all(|key| filter.contains(&key)));
            }
            outcome.map(|()| count as u64)
        };
        let list = |present, absent| (0..present).chain(strays.clone().take(absent)).collect();
        for (present, absent) in [(1000, 0), (1000, 5), (1, 1), (0, 1)] {
            assert_eq!(remove(list(present, absent)).unwrap(), present);
        }
        for (present, absent) in [(200, 19_800), (20_000, 50), (1, 7), (0, 1000)] {
            assert_refused(remove(list(present, absent)), "remove only keys");
        }
        assert_refused(remove((0..1000).chain(0..1000).collect()), "remove only");
    }
}

#[test]
fn a_save_destroys_neither_another_file_nor_keys_for_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter");
    for kind in FilterKind::ALL.iter().copied() {
        let (blank, mut full) = (holding(kind, 100, 0..0), holding(kind, 100, 0..1));
        std::fs::write(&path, "notes").unwrap();
        assert!(matches!(full.save(&path), Err(Error::ForeignFile)));
        assert_eq!(std::fs::read(&path).unwrap(), b"notes");

        std::fs::write(&path, "").unwrap();
        for filter in [&blank, &blank, &full] {
            filter.save(&path).unwrap();
        }
        for blank in [DynFilter::from_bytes(&blank.to_bytes()).unwrap(), blank] {
            assert!(matches!(blank.save(&path), Err(Error::WouldLoseKeys)));
        }
        assert!(DynFilter::load(&path).unwrap().contains(&0));
        full.clear();
        full.save(&path).unwrap();
    }
}

#[test]
fn a_filter_that_forgot_its_keys_may_replace_its_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    holding(FilterKind::Rotating, 10, 0..5).save(&file).unwrap();
    DynFilter::update(&file, |filter| filter.rotate().and(filter.rotate())).unwrap();
    assert!(DynFilter::load(&file).unwrap().is_blank());

    holding(FilterKind::Counting, 10, 0..1).save(&file).unwrap();
    assert!(DynFilter::update(&file, |filter| filter.remove(&0)).unwrap());
}

#[test]
fn each_kind_can_do_just_what_it_says() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for kind in FilterKind::ALL.iter().copied() {
        let filter = holding(kind, 100, 0..10);
        let builder = DynFilter::builder(100).kind(kind);
        filter.save(&file).unwrap();
        #[allow(unsafe_code)]
        // SAFETY: the file is only ever replaced by `save`.
        let mut opened = unsafe { MaybeMapped::map(&file, true) }.unwrap();
        assert!(opened.contains(&9));
        assert_eq!(opened.get_mut().is_err(), kind.can(Ability::Map), "{kind}");

        let in_run = bloomline::plumbing::insert_into_run(&filter.plan(), &mut [], 0, &[]);
        for (ability, outcome) in [
            (Ability::Insert, filter.clone().try_insert(&1)),
            (Ability::Remove, filter.clone().remove(&1).map(drop)),
            (Ability::Union, filter.clone().union(&filter)),
            (Ability::Intersect, filter.clone().intersect(&filter)),
            (
                Ability::Grow,
                builder.memory_limit(1 << 20).plan().map(drop),
            ),
            (Ability::Expire, filter.rotate()),
            (Ability::Split, in_run),
        ] {
            let refusal = (!kind.can(ability)).then_some(ErrorCode::Unsupported);
            let code = outcome.err().map(|error| error.code());
            assert_eq!(code, refusal, "{kind} {ability:?}");
        }
    }
}

#[test]
fn options_are_taken_by_name() {
    let options = [
        ("kind", "Rotating"),
        ("seed", "7"),
        ("key_type", "int"),
        ("trim", "True"),
        ("normalize", "false"),
        ("buckets", "3"),
        ("window", "0.5"),
    ];
    let set = |builder: bloomline::Builder<DynFilter>, (name, value)| builder.set(name, value);
    let named = options.into_iter().try_fold(DynFilter::builder(10), set);
    let typed = RotatingFilter::builder(10)
        .seed(7)
        .key_type(KeyType::Integer);
    let typed = typed.trim().buckets(3).window(Duration::from_millis(500));
    let [named, typed] = [
        named.unwrap().build().unwrap(),
        typed.build().unwrap().into(),
    ];
    assert!(named.hasher() == typed.hasher() && named.period() == typed.period());
    assert_eq!(named.size_in_bytes(), typed.size_in_bytes());

    for (name, value) in [
        ("seed", "-1"),
        ("trim", "yes"),
        ("window", "-1"),
        ("sead", ""),
    ] {
        assert_refused(DynFilter::builder(10).set(name, value), name);
    }
}

#[test]
fn a_union_gets_the_same_answer_in_either_order() {
    let mut overfull = holding(FilterKind::Blocked, 100_000, 0..100_000);
    overfull
        .try_insert_many(&Vec::from_iter(100_000..103_000))
        .unwrap();
    let other = holding(FilterKind::Blocked, 100_000, 200_000..290_000);
    assert_refused(overfull.clone().union(&other), "rate");
    assert_refused(other.clone().union(&overfull), "rate");
}

#[test]
fn compact_filters_merge_only_while_the_rate_holds() {
    for overlap in [0, 30_000] {
        let mut union = CompactFilter::new(100_000, 1e-4).unwrap();
        let empty = union.clone();
        let refusal = (0..16).find_map(|part| {
            let mut other = empty.clone();
            other.extend((0..6250 + overlap).map(|key| (part * 6250 + key) % 100_000));
            let before = union.clone();
            let refusal = union.union(&other).err()?;
            assert!(part > 1 && union == before);
            Some(refusal)
        });
        assert!(refusal.unwrap().to_string().contains("blocked"));
        assert!(union.health().fpp < 1.2e-4);
    }
}

#[test]
fn a_union_may_fill_a_filter_but_not_overfill_it() {
    let holding = |keys: std::ops::Range<u64>| {
        let mut filter = BlockedFilter::new(10_000, 0.01).unwrap();
        filter.extend(keys);
        filter
    };
    let mut filter = holding(0..6000);
    filter.union(&holding(3000..10_000)).unwrap();
    let more = holding(10_000..12_000);
    assert_refused(filter.union(&more), "capacity of 10000");
    assert_refused(ConcurrentFilter::from(filter.clone()).union(&more), "rate");
    assert_eq!(filter, holding(0..10_000));
}

#[test]
fn key_settings_add_to_earlier_calls() {
    let mut trimmed = KeySettings::default();
    trimmed.trim = true;
    let builder = BlockedFilter::builder(10).key_type(KeyType::Text);
    let mut filter = builder.ignore_case().key_settings(trimmed).build().unwrap();
    filter.extend([" Ada", "7"]);
    assert!(filter.contains("ada") && filter.contains(&7));
}
