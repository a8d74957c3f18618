//! Keys cost no allocation, and a header cannot make a reader allocate.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;

use bloomline_guava::{GuavaFilter, NoFunnel, UnencodedCharsFunnel};

thread_local! {
    static REQUESTED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: `System` does all the work, and the counter never allocates.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTED.set(REQUESTED.get().saturating_add(layout.size()));
        // SAFETY: the caller's contract is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated_by(work: impl FnOnce()) -> usize {
    REQUESTED.set(0);
    work();
    REQUESTED.get()
}

#[test]
fn inserts_and_lookups_allocate_nothing() {
    let filter = GuavaFilter::new(UnencodedCharsFunnel, 1_000, 0.01).unwrap();
    let keys = Vec::from_iter((0..300).map(|length| "布".repeat(length)));
    let mut answers = vec![false; keys.len()];
    let bytes = bytes_allocated_by(|| {
        filter.insert("a");
        assert!(filter.contains("a"));
        filter.insert_many(&keys);
        filter.insert_many_if_new(&keys, &mut answers);
        filter.contains_many(&keys, &mut answers);
    });
    assert_eq!(bytes, 0);
}

#[test]
fn a_word_count_without_its_words_allocates_nothing_to_match() {
    let claims_128_mib: &[u8] = &[1, 7, 1, 0, 0, 0, 42];
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, claims_128_mib).unwrap();
    let bytes = bytes_allocated_by(|| {
        assert!(GuavaFilter::from_bytes(NoFunnel, claims_128_mib).is_err());
        assert!(GuavaFilter::read_from(NoFunnel, claims_128_mib).is_err());
        assert!(GuavaFilter::load(NoFunnel, &file).is_err());
    });
    assert!(bytes < 4096, "{bytes} bytes");
}
