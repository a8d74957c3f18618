//! The calls that take one key. Each entry is compiled for its type of key, with the filter's code inlined.

use std::ffi::c_char;

use bloomline::{Ability, Key, KeyHasher};

use crate::handle::{Held, Writer, bloomline_filter, reader, writer};
use crate::key::{bloomline_key, text};
use crate::pointers::output;
use crate::result::{Failed, answer, bloomline_answer, bloomline_result, run};

/// Reads a key, for the filter that has this hasher.
trait Read<Q>: FnOnce(&KeyHasher) -> Result<Q, Failed> {}

impl<Q, F: FnOnce(&KeyHasher) -> Result<Q, Failed>> Read<Q> for F {}

/// Keeps a shared filter's code out of the entries, whose every saved register costs time.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> Result<T, bloomline::Error>) -> Result<T, Failed> {
    Ok(work()?)
}

#[inline(always)]
unsafe fn contains<Q: Key>(filter: *const bloomline_filter, key: impl Read<Q>) -> bloomline_answer {
    answer(|| {
        // SAFETY: the header's contract.
        let filter = unsafe { reader(filter) }?;
        let key = key(&filter.hasher)?;
        match &filter.held {
            Held::Alone(filter) => Ok(filter.try_contains(&key)?),
            Held::Shared(filter) => apart(move || filter.try_contains(&key)),
        }
    })
}

#[inline(always)]
unsafe fn insert<Q: Key>(filter: *mut bloomline_filter, key: impl Read<Q>) -> bloomline_result {
    run(|| {
        // SAFETY: the header's contract.
        let (writer, hasher) = unsafe { writer(filter) }?;
        let key = key(hasher)?;
        match writer {
            Writer::Alone(filter) => Ok(filter.try_insert(&key)?),
            Writer::Shared(filter) => apart(move || filter.try_insert(&key)),
        }
    })
}

#[inline(always)]
unsafe fn insert_if_new<Q: Key>(
    filter: *mut bloomline_filter,
    key: impl Read<Q>,
    is_new: *mut bool,
) -> bloomline_result {
    run(|| {
        // SAFETY: the header's contract.
        let (is_new, (writer, hasher)) =
            unsafe { (output(is_new, false, "is_new")?, writer(filter)?) };
        let key = key(hasher)?;
        *is_new = match writer {
            Writer::Alone(filter) => filter.try_insert_if_new(&key)?,
            Writer::Shared(filter) => apart(move || filter.try_insert_if_new(&key))?,
        };
        Ok(())
    })
}

/// Whether the key may have been inserted. The next three are shorter ways for the common types.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains(
    filter: *const bloomline_filter,
    key: bloomline_key,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { contains(filter, |hasher: &_| key.read(hasher)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_u64(
    filter: *const bloomline_filter,
    key: u64,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { contains(filter, |_: &_| Ok(key)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_i64(
    filter: *const bloomline_filter,
    key: i64,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { contains(filter, |_: &_| Ok(key)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_text(
    filter: *const bloomline_filter,
    key: *const c_char,
    size: usize,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { contains(filter, |hasher: &_| text(key.cast(), size, hasher)) }
}

/// Adds the key. If it fails, the filter keeps all that it had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert(
    filter: *mut bloomline_filter,
    key: bloomline_key,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert(filter, |hasher: &_| key.read(hasher)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_u64(
    filter: *mut bloomline_filter,
    key: u64,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert(filter, |_: &_| Ok(key)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_i64(
    filter: *mut bloomline_filter,
    key: i64,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert(filter, |_: &_| Ok(key)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_text(
    filter: *mut bloomline_filter,
    key: *const c_char,
    size: usize,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert(filter, |hasher: &_| text(key.cast(), size, hasher)) }
}

/// Adds the key, and tells whether it was absent before. A new key gets false at the false-positive
/// rate. Past the capacity it gives BLOOMLINE_FULL before that rate has tripled. However many threads
/// race with one key, at most one gets true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new(
    filter: *mut bloomline_filter,
    key: bloomline_key,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert_if_new(filter, |hasher: &_| key.read(hasher), is_new) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new_u64(
    filter: *mut bloomline_filter,
    key: u64,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert_if_new(filter, |_: &_| Ok(key), is_new) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new_i64(
    filter: *mut bloomline_filter,
    key: i64,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert_if_new(filter, |_: &_| Ok(key), is_new) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new_text(
    filter: *mut bloomline_filter,
    key: *const c_char,
    size: usize,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert_if_new(filter, |hasher: &_| text(key.cast(), size, hasher), is_new) }
}

/// Undoes one insert of the key, in a cuckoo or counting filter, and tells whether it was present.
/// Remove only keys that you inserted: removing a false positive can lose other keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove(
    filter: *mut bloomline_filter,
    key: bloomline_key,
    removed: *mut bool,
) -> bloomline_result {
    run(|| {
        // SAFETY: the header's contract.
        unsafe {
            let (removed, (mut writer, hasher)) =
                (output(removed, false, "removed")?, writer(filter)?);
            let key = key.read(hasher)?;
            *removed = writer.alone(Ability::Remove, |filter| filter.remove(&key))?;
        }
        Ok(())
    })
}

/// The key's hash under the filter's seed and key settings, as the file format defines it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_hash(
    filter: *const bloomline_filter,
    key: bloomline_key,
    out: *mut u64,
) -> bloomline_result {
    run(|| {
        // SAFETY: the header's contract.
        unsafe {
            let (out, hasher) = (output(out, 0, "out")?, &reader(filter)?.hasher);
            *out = key.read(hasher)?.hash_key(hasher);
        }
        Ok(())
    })
}
