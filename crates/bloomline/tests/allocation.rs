//! What calls allocate. The counting allocator needs a binary of its own.
#![cfg(feature = "std")]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bloomline::kind::Kind;
use bloomline::{BlockedFilter, ClassicFilter, CompactFilter, ConcurrentFilter, CountingFilter};
use bloomline::{BlockedView, Error, Filter, RotatingFilter, ScalableFilter};

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

fn record(change: isize) {
    let (now, peak) = HELD.get();
    HELD.set((now + change, peak.max(now + change)));
}

struct Counting;

// SAFETY: every call goes on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size as isize - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn peak_of<T>(work: impl FnOnce() -> T) -> usize {
    HELD.set((0, 0));
    work();
    HELD.get().1 as usize
}

#[test]
#[allow(unused_mut, reason = "shared kinds insert through &self")]
fn batch_calls_allocate_nothing() {
    let keys = Vec::from_iter((0..1001).map(|key| key.to_string()));
    let mut out = vec![false; keys.len()];
    macro_rules! check {
        ($($filter:ty),*) => {$(
            let mut filter = <$filter>::builder(1_000_000).build().unwrap();
            let peak = peak_of(|| {
                let outcomes = (filter.insert_many(&keys), filter.insert_many_if_new(&keys, &mut out));
                filter.contains_many(&keys, &mut out);
                outcomes
            });
            assert!(peak == 0 && !out.contains(&false), "{filter:?} took {peak} bytes");
        )*};
    }
    check!(
        BlockedFilter,
        bloomline::WordFilter,
        ClassicFilter,
        CompactFilter,
        CountingFilter
    );
    check!(ConcurrentFilter, RotatingFilter, ScalableFilter);
    check!(bloomline::CuckooFilter, bloomline::ConcurrentCuckooFilter);

    let mut filter = CountingFilter::new(1000, 0.01).unwrap();
    assert_eq!(peak_of(|| filter.extend(&keys)), 0);
    assert_eq!(peak_of(|| filter.remove_many(&keys, &mut out)), 0);
    assert_eq!(peak_of(|| filter.contains_each(&keys).count()), 0);
    assert_eq!(
        peak_of(|| filter.contains_to_bitmap(&keys, &mut [0; 126])),
        0
    );
    assert_eq!(
        peak_of(|| Filter::contains_across([&filter; 1001], "key", &mut out)),
        0
    );
}

#[test]
fn a_view_allocates_nothing() {
    let bytes = BlockedFilter::builder(1000)
        .seed(7)
        .build()
        .unwrap()
        .to_bytes();
    assert_eq!(
        peak_of(|| BlockedView::from_bytes(&bytes).unwrap().contains("ada")),
        0
    );
}

#[test]
fn a_collector_takes_about_eight_bytes_a_key_beside_the_filter() {
    let keys = 300_000;
    let filter_size = BlockedFilter::new(keys, 0.01).unwrap().size_in_bytes();
    assert!(
        peak_of(|| BlockedFilter::from_keys(0..keys, 0.01))
            <= 9 * keys as usize + filter_size + 1000
    );
}

#[test]
fn extend_does_not_hoard_large_keys() {
    let mut filter = BlockedFilter::new(1000, 0.01).unwrap();
    assert!(peak_of(|| filter.extend((0..100).map(|key| vec![key as u8; 100_000]))) <= 100_000);
    assert!(
        peak_of(|| filter.extend((0..100).map(|key| (key, vec![key as u8; 100_000])))) <= 100_000
    );
}

#[test]
fn files_stream() {
    fn check<K: Kind>(filter: Filter<K>) {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(peak_of(|| filter.save(&file).unwrap()) < 1 << 20);
        // Large arrays are aligned to 2 MiB.
        let limit = filter.size_in_bytes() + (3 << 20);
        assert!(peak_of(|| Filter::<K>::load(&file).unwrap()) < limit);
        assert!(
            peak_of(|| Filter::<K>::read_from(std::fs::File::open(&file).unwrap()).unwrap())
                < limit
        );
    }
    check(BlockedFilter::new(8_000_000, 0.01).unwrap());
    check(ConcurrentFilter::new(8_000_000, 0.01).unwrap());
    check(ScalableFilter::new(5_000_000, 0.01).unwrap());
    check(RotatingFilter::new(500_000, 0.01, 8).unwrap());
}

#[test]
fn a_header_that_claims_a_terabyte_allocates_nothing_to_match() {
    let mut header = BlockedFilter::new(1, 0.1).unwrap().to_bytes()[..128].to_vec();
    // A 32-bit target would refuse a terabyte before it read a stream, so there it is a gigabyte.
    let blocks: u64 = if usize::BITS == 64 { 1 << 34 } else { 1 << 24 };
    header[104..112].copy_from_slice(&blocks.to_le_bytes());
    let checksum = crc32fast::hash(&header[..124]);
    header[124..].copy_from_slice(&checksum.to_le_bytes());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &header).unwrap();

    let peak = peak_of(|| {
        let outcomes = [
            BlockedFilter::from_bytes(&header),
            BlockedFilter::read_from(&header[..]),
            BlockedFilter::load(&file),
        ];
        assert!(
            outcomes
                .iter()
                .all(|outcome| matches!(outcome, Err(Error::Truncated)))
        );
    });
    assert!(peak < 1 << 20, "{peak}");
}
