//! What is particular to the word layout.

use bloomline::{ConcurrentWordFilter, DynFilter, FilterKind, Prehashed, WordFilter, plumbing};

use crate::reference::WORD_MASKS;

#[test]
fn the_formats_examples_hold() {
    let mask = |index: usize| {
        WORD_MASKS[index]
            .iter()
            .fold(0u64, |mask, bit| mask | 1 << bit)
    };
    assert_eq!(
        [mask(4 * 512), mask(8 * 512 - 1)],
        [0x0100424000000001, 0x008200a00018c000]
    );

    let plan = WordFilter::builder(1).memory(640).k(5).plan().unwrap();
    let location = plan.locate("abc");
    let words = location
        .mask
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word));
    let word = (8 * location.block..)
        .zip(words)
        .find(|&(_, word)| word != 0);
    assert_eq!(word, Some((34, 0x0020000002002401)));
}

#[test]
fn it_converts_to_its_concurrent_form_and_back() {
    let filter = WordFilter::from_keys(0..1000, 0.01).unwrap();
    let shared = ConcurrentWordFilter::from(filter.plan().build().unwrap());
    shared.union(&filter).unwrap();
    assert_eq!(shared.snapshot().unwrap(), filter);
    let any = DynFilter::from(shared);
    assert_eq!(any.kind(), FilterKind::Word);
    assert_eq!(
        WordFilter::from(ConcurrentWordFilter::try_from(any).unwrap()),
        filter
    );
}

#[test]
fn runs_that_are_filled_apart_make_the_whole_filter() {
    for kind in [FilterKind::Blocked, FilterKind::Word] {
        let mut whole = DynFilter::builder(5000)
            .kind(kind)
            .memory(6400)
            .build()
            .unwrap();
        let hashes = Vec::from_iter((0..5000).map(|key| Prehashed(crate::measure::scramble(key))));
        whole.try_insert_many(&hashes).unwrap();

        let mut bytes = vec![0; 6400];
        for (quarter, run) in (0..).zip(bytes.chunks_mut(1600)) {
            let own = Vec::from_iter(
                hashes
                    .iter()
                    .copied()
                    .filter(|hash| hash.0 >> 62 == quarter),
            );
            plumbing::insert_into_run(&whole.plan(), run, 25 * quarter, &own).unwrap();
        }
        assert!(plumbing::bytes_mut(&mut whole).unwrap() == bytes);
    }
}
