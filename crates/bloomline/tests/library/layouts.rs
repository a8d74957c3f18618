//! Which layout a blocked filter gets, and that nothing reads the bits of one by the other.

use bloomline::{BlockedFilter, BlockedView, ConcurrentFilter, DynFilter, FilterKind, Kernel};
use bloomline::{Builder, Plan, plumbing};

use crate::kinds::{answers, assert_refused, has_all};
use crate::reference::File;

fn builder(capacity: u64) -> Builder<BlockedFilter> {
    BlockedFilter::builder(capacity)
}

fn holding(layout: u32, keys: std::ops::Range<u64>) -> BlockedFilter {
    let mut filter = builder(1000).memory(1280).layout(layout).build().unwrap();
    filter.extend(keys);
    filter
}

fn rates() -> impl Iterator<Item = f64> {
    (1..40).map(|step| 0.75f64.powi(step))
}

#[test]
fn the_formats_examples_hold() {
    let examples = [
        (1, [17, 126, 155, 161, 227, 318, 383, 470]),
        (2, [117, 222, 269, 294, 343, 414, 428, 498]),
    ];
    for (layout, bits) in examples {
        let builder = builder(1).memory(64_000).k(8).layout(layout);
        let location = builder.plan().unwrap().locate("abc", layout).unwrap();
        let set = (0..512).filter(|bit| location.mask[bit / 8] >> (bit % 8) & 1 == 1);
        assert_eq!((location.block, Vec::from_iter(set)), (435, bits.into()));
    }
}

#[test]
fn layout_2_is_the_default_wherever_it_costs_at_most_3_percent() {
    for capacity in [1, 100, 1234, 1_000_000, 10_000_000_000] {
        for fpp in rates() {
            let builder = builder(capacity).fpp(fpp);
            let [first, second] =
                [1, 2].map(|layout| builder.clone().layout(layout).plan().unwrap());
            let is_cheap = second.size_in_bytes() * 100 <= first.size_in_bytes() * 103;
            let expected = if is_cheap { second } else { first };
            assert_eq!(
                format!("{:?}", builder.plan().unwrap()),
                format!("{expected:?}")
            );
            assert!(second.fpp() <= fpp && second.k() == 8);
        }
    }
    let layout = |builder: Builder<BlockedFilter>| builder.plan().unwrap().layout();
    let by_rate = [0.02, 0.01, 0.001, 1e-4].map(|fpp| layout(builder(1_000_000).fpp(fpp)));
    let by_size = [8.0, 10.0, 16.0, 24.0].map(|bits| layout(builder(1_000_000).bits_per_key(bits)));
    assert_eq!([by_rate, by_size], [[1, 2, 2, 1]; 2]);
    assert_eq!([7, 8].map(|k| layout(builder(1_000_000).k(k))), [1, 2]);
    let quick = [999, 1000].map(|keys| layout(builder(keys).quick_integers()));
    assert_eq!((quick, layout(builder(999))), ([1, 2], 2));
    assert_eq!(ConcurrentFilter::new(100_000, 0.01).unwrap().layout(), 2);
    assert_eq!(
        BlockedFilter::from_keys(0..100_000, 0.01).unwrap().layout(),
        2
    );
}

#[test]
fn only_a_blocked_filter_with_a_k_of_8_has_layout_2() {
    assert_refused(
        builder(1000).layout(2).k(7).plan(),
        "k must be 8 in layout 2",
    );
    for &kind in FilterKind::ALL {
        let builder = DynFilter::builder(100_000).kind(kind);
        let layouts = if kind == FilterKind::Blocked { 2 } else { 1 };
        assert_eq!(builder.clone().plan().unwrap().layout(), layouts);
        assert_eq!(builder.clone().layout(1).plan().unwrap().layout(), 1);
        for unknown in [0, layouts + 1] {
            let builder = builder.clone().layout(unknown);
            assert_refused(
                builder.clone().plan(),
                "layout must be 1, or 2 in a blocked",
            );
            assert_refused(builder.collector().build(), "layout must be 1");
        }
    }

    let mut file = File::parse(&holding(2, 0..10).to_bytes());
    file.arrays[0].k = 7;
    assert_refused(
        BlockedFilter::from_bytes(&file.encode()),
        "damaged: k must be 8",
    );
    let mut file = File::parse(&bloomline::ScalableFilter::new(10, 0.1).unwrap().to_bytes());
    file.layout = 2;
    assert_refused(DynFilter::from_bytes(&file.encode()), "its layout is 2");
}

#[test]
fn a_stored_filter_keeps_its_layout_however_it_is_opened() {
    for layout in [1, 2] {
        let (stored, whole) = (holding(layout, 0..500).to_bytes(), holding(layout, 0..1000));
        assert_eq!(File::parse(&stored).layout, u64::from(layout));
        let view = BlockedView::from_bytes(&stored).unwrap();
        assert!(view.layout() == layout && has_all(&view, 0..500));
        assert_eq!(view.plan().build().unwrap().layout(), layout);

        let more = Vec::from_iter(500..1000);
        let mut plain = BlockedFilter::from_bytes(&stored).unwrap();
        plain.insert_many(&more);
        let shared = ConcurrentFilter::from_bytes(&stored).unwrap();
        shared.insert_many(&more);
        let mut any = DynFilter::from_bytes(&stored).unwrap();
        any.try_insert_many(&more).unwrap();
        assert!(plain == whole && shared.snapshot().unwrap() == whole);
        assert!(BlockedFilter::try_from(any).unwrap() == whole);
    }
}

#[test]
fn a_large_view_off_its_cache_lines_answers_as_the_filter_does() {
    for layout in [1, 2] {
        let mut filter = builder(1_000_000).layout(layout).build().unwrap();
        filter.extend(0..500);
        let file = [&[0], &filter.to_bytes()[..]].concat();
        let view = BlockedView::from_bytes(&file[1..]).unwrap();
        let expected = Vec::from_iter((0..1000).map(|key| key < 500));
        assert_eq!(answers(&view, 0..1000), expected, "{}", Kernel::detect());
    }
}

#[test]
fn filters_of_two_layouts_do_not_merge_even_if_all_else_is_alike() {
    let [first, second] = [1, 2].map(|layout| {
        let mut filter = builder(1000)
            .memory(1280)
            .k(8)
            .layout(layout)
            .build()
            .unwrap();
        filter.insert(&layout);
        filter
    });
    for (ours, theirs) in [(&first, &second), (&second, &first)] {
        let words = format!("layout: {} against {}", ours.layout(), theirs.layout());
        let mut changed = ours.clone();
        assert_refused(changed.union(theirs), &words);
        assert_refused(changed.union(theirs), "with layout 1");
        assert_refused(changed.intersect(theirs), &words);
        assert_refused(changed.estimated_overlap(theirs), &words);
        assert!(changed == *ours);
        assert_refused(ConcurrentFilter::from(changed).union(theirs), &words);
        let [mut ours, theirs] = [ours, theirs].map(|filter| DynFilter::from(filter.clone()));
        assert_refused(ours.union(&theirs), &words);
    }
}

#[test]
fn raw_bits_are_reached_only_in_their_own_layout() {
    for (layout, other) in [(1, 2), (2, 1)] {
        let store = holding(layout, 0..1000);
        let mut filter = store.plan().build().unwrap();
        assert_refused(filter.as_bytes_mut(other), "differ in layout");
        assert_refused(store.plan().locate(&0, other), "differ in layout");

        let bytes = filter.as_bytes_mut(layout).unwrap();
        for key in 0..1000 {
            let location = store.plan().locate(&key, layout).unwrap();
            let block = &mut bytes[64 * location.block as usize..];
            block
                .iter_mut()
                .zip(location.mask)
                .for_each(|(byte, mask)| *byte |= mask);
        }
        assert!(filter == store);
    }
}

#[test]
fn a_plan_is_matched_with_the_one_that_its_arguments_gave_in_layout_1() {
    let matches = |asked: Builder<BlockedFilter>, stored: Builder<BlockedFilter>| {
        let stored: Plan<_> = stored.layout(1).plan().unwrap();
        let asked = plumbing::in_layout_of(asked.plan().unwrap(), &stored);
        plumbing::check_same_placement(&asked, &stored).is_ok()
    };
    for capacity in [1, 100, 1234, 1_000_000, 10_000_000_000] {
        let by_rate = rates().map(|fpp| builder(capacity).fpp(fpp));
        let by_size = (8..20).map(|bits| builder(capacity).bits_per_key(bits.into()));
        for builder in by_rate.chain(by_size) {
            assert!(matches(builder.clone(), builder.clone()), "{builder:?}");
            assert!(
                matches(builder.clone().k(8), builder.clone().k(8)),
                "{builder:?}"
            );
            assert!(!matches(builder.clone().seed(1), builder));
        }
    }
    assert!(!matches(builder(1_000_000), builder(1_000_000).fpp(0.0101)));
    assert!(!matches(builder(1_000_000), builder(1_000_001)));
}
