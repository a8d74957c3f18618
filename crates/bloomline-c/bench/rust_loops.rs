//! What a Rust program would run, for bench.cpp to time beside the C interface.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::slice;

use bloomline::{BlockedFilter, Key};

/// A filter, and keys of both types as Rust would hold them.
pub struct Side {
    filter: BlockedFilter,
    integers: &'static [u64],
    texts: Vec<&'static str>,
}

/// Borrows the keys, so that both sides read the same memory.
///
/// # Safety
///
/// Both arrays must have `count` valid keys, which outlive the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rust_create(
    capacity: u64,
    fpp: f64,
    integers: *const u64,
    texts: *const *const c_char,
    count: usize,
) -> Box<Side> {
    // SAFETY: by the caller's promise.
    unsafe {
        let text = |&text| CStr::from_ptr(text).to_str().expect("they are ASCII");
        Box::new(Side {
            filter: BlockedFilter::new(capacity, fpp).expect("the arguments are sound"),
            integers: slice::from_raw_parts(integers, count),
            texts: Vec::from_iter(slice::from_raw_parts(texts, count).iter().map(text)),
        })
    }
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn rust_free(_: Box<Side>) {}

#[inline(never)]
fn run(filter: &mut BlockedFilter, keys: &[impl Key], found: Option<&mut [bool]>, is_batch: bool) {
    match (found, is_batch) {
        (None, true) => filter.insert_many(keys),
        (None, false) => keys.iter().for_each(|key| filter.insert(key)),
        (Some(found), true) => filter.contains_many(keys, found),
        (Some(found), false) => {
            for (found, key) in found.iter_mut().zip(keys) {
                *found = filter.contains(key);
            }
        }
    }
}

/// Asks for `count` keys from `start` on, or inserts them if `found` is null.
///
/// # Safety
///
/// `found` must be null, or have `count` answers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rust_run(
    side: &mut Side,
    is_text: bool,
    is_batch: bool,
    start: usize,
    count: usize,
    found: *mut bool,
) {
    // SAFETY: by the caller's promise.
    let found = (!found.is_null()).then(|| unsafe { slice::from_raw_parts_mut(found, count) });
    match is_text {
        true => run(
            &mut side.filter,
            &side.texts[start..][..count],
            found,
            is_batch,
        ),
        false => run(
            &mut side.filter,
            &side.integers[start..][..count],
            found,
            is_batch,
        ),
    }
}
