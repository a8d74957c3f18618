//! The calls that take one key. Each first tries the library's direct way, and jumps to the general
//! one if that does not apply. The direct way cannot panic, so only the general one has a fence.

use std::ffi::c_char;
use std::hint::assert_unchecked;

use bloomline::plumbing::{
    Text, contains_directly, insert_directly, insert_if_new_directly, is_usual,
};
use bloomline::{Ability, DynFilter, Key, KeyHasher, MaybeMapped};

use crate::handle::{Held, Usual, Writer, bloomline_filter, either, reader, writer};
use crate::key::{BLOOMLINE_BYTES, bloomline_key, text};
use crate::pointers::{output, plain_bytes};
use crate::result::{Failed, answer, bloomline_answer, bloomline_result, run};

/// A key as an entry gets it. Any pointer in it must be null or valid for as long as the result is used.
trait Argument: Copy {
    /// The key, if reading it takes no work and cannot fail.
    unsafe fn plain(self) -> Option<impl Key>;

    unsafe fn read(self, hasher: &KeyHasher) -> Result<impl Key, Failed>;

    fn is_among(self, _: Usual) -> bool {
        false
    }
}

macro_rules! integer_arguments {
    ($($integer:ty),*) => {$(
        impl Argument for $integer {
            #[inline(always)]
            unsafe fn plain(self) -> Option<impl Key> {
                Some(self)
            }

            #[inline(always)]
            unsafe fn read(self, _: &KeyHasher) -> Result<impl Key, Failed> {
                Ok(self)
            }

            #[inline(always)]
            fn is_among(self, usual: Usual) -> bool {
                usual.integers
            }
        }
    )*};
}
integer_arguments!(u64, i64);

#[repr(C)]
#[derive(Clone, Copy)]
struct TextAt(*const c_char, usize);

impl Argument for TextAt {
    #[inline(always)]
    unsafe fn plain(self) -> Option<impl Key> {
        // SAFETY: the contract is the same.
        unsafe { plain_bytes(self.0.cast(), self.1) }.map(Text)
    }

    #[inline(always)]
    unsafe fn read(self, hasher: &KeyHasher) -> Result<impl Key, Failed> {
        // SAFETY: the contract is the same.
        unsafe { text(self.0.cast(), self.1, hasher) }
    }

    /// The hash of longer text needs registers saved.
    #[inline(always)]
    fn is_among(self, usual: Usual) -> bool {
        usual.text && self.1 <= 48
    }
}

impl Argument for bloomline_key {
    #[inline(always)]
    unsafe fn plain(self) -> Option<impl Key> {
        match self.r#type {
            // SAFETY: the contract is the same.
            BLOOMLINE_BYTES => unsafe { plain_bytes(self.data.cast(), self.size) },
            _ => None,
        }
    }

    #[inline(always)]
    unsafe fn read(self, hasher: &KeyHasher) -> Result<impl Key, Failed> {
        // SAFETY: the contract is the same.
        unsafe { bloomline_key::read(self, hasher) }
    }
}

/// The filter, if it is neither null, mapped nor shared. The contract is that of `writer`.
#[inline(always)]
unsafe fn owned<'a>(filter: *mut bloomline_filter) -> Option<&'a mut DynFilter> {
    // SAFETY: only a filter that is not shared is borrowed alone.
    unsafe {
        if let Held::Alone(_) = filter.as_ref()?.held
            && let Held::Alone(filter) = &mut (*filter).held
        {
            // The error owns nothing, and dropping it would be a call.
            return filter.get_mut().map_err(std::mem::forget).ok();
        }
    }
    None
}

#[inline(always)]
unsafe fn contains(filter: *const bloomline_filter, key: impl Argument) -> bloomline_answer {
    // As C's, it cannot unwind, so the entry can end in a jump to it.
    #[inline(never)]
    unsafe extern "C" fn general(
        filter: *const bloomline_filter,
        key: impl Argument,
    ) -> bloomline_answer {
        // SAFETY: the header's contract.
        answer(|| unsafe {
            let filter = reader(filter)?;
            let key = key.read(&filter.hasher)?;
            Ok(either!(Held, &filter.held, filter => filter.try_contains(&key))?)
        })
    }
    // SAFETY: the header's contract.
    unsafe {
        if let Some(Held::Alone(filter)) = filter.as_ref().map(|filter| &filter.held)
            && let Some(key) = key.plain()
            && let Some(found) = contains_directly(filter, &key)
        {
            return found.into();
        }
        general(filter, key)
    }
}

#[inline(always)]
unsafe fn insert(filter: *mut bloomline_filter, key: impl Argument) -> bloomline_result {
    #[inline(never)]
    unsafe extern "C" fn general(
        filter: *mut bloomline_filter,
        key: impl Argument,
    ) -> bloomline_result {
        // SAFETY: the header's contract.
        run(|| unsafe {
            let (mut writer, hasher) = writer(filter)?;
            let key = key.read(hasher)?;
            Ok(either!(Writer, &mut writer, filter => filter.try_insert(&key))?)
        })
    }
    // SAFETY: the header's contract.
    unsafe {
        if let Some(filter) = owned(filter)
            && let Some(key) = key.plain()
            && insert_directly(filter, &key).is_some()
        {
            return bloomline_result::BLOOMLINE_OK;
        }
        general(filter, key)
    }
}

#[inline(always)]
unsafe fn insert_if_new(
    filter: *mut bloomline_filter,
    key: impl Argument,
    is_new: *mut bool,
) -> bloomline_result {
    #[inline(never)]
    unsafe extern "C" fn general(
        filter: *mut bloomline_filter,
        key: impl Argument,
        is_new: *mut bool,
    ) -> bloomline_result {
        // SAFETY: the header's contract.
        run(|| unsafe {
            let (is_new, (mut writer, hasher)) =
                (output(is_new, false, "is_new")?, writer(filter)?);
            let key = key.read(hasher)?;
            *is_new = either!(Writer, &mut writer, filter => filter.try_insert_if_new(&key))?;
            Ok(())
        })
    }
    // SAFETY: the header's contract.
    unsafe {
        if !is_new.is_null()
            && let Some(filter) = owned(filter)
            && let Some(key) = key.plain()
            && let Some(answer) = insert_if_new_directly(filter, &key)
        {
            is_new.write(answer);
            return bloomline_result::BLOOMLINE_OK;
        }
        general(filter, key, is_new)
    }
}

/// Whether the call is a usual one. If so, the compiler learns what that means, and drops a dozen tests.
#[inline(always)]
unsafe fn is_known_usual(filter: *const bloomline_filter, key: impl Argument) -> bool {
    // SAFETY: the contract is that of `reader`, and `Usual` says what is asserted.
    unsafe {
        if let Some(handle) = filter.as_ref()
            && key.is_among(handle.usual)
            && let Some(key) = key.plain()
        {
            let holds = |held: &MaybeMapped| !held.is_mapped() && is_usual(held, &key);
            assert_unchecked(matches!(&handle.held, Held::Alone(held) if holds(held)));
            return true;
        }
    }
    false
}

/// Makes a call in one of two copies, so that the usual one pays for nothing that the other needs.
macro_rules! split {
    ($call:ident($filter:ident: $handle:ty, $key:expr $(, $out:ident: $place:ty)?) -> $result:ty) => {{
        #[inline(never)]
        unsafe extern "C" fn unusual($filter: $handle, key: impl Argument $(, $out: $place)?) -> $result {
            // SAFETY: the header's contract.
            unsafe { $call($filter, key $(, $out)?) }
        }
        match is_known_usual($filter, $key) {
            true => $call($filter, $key $(, $out)?),
            false => unusual($filter, $key $(, $out)?),
        }
    }};
}

/// Whether the key may have been inserted. The next three are shorter ways for the common types.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains(
    filter: *const bloomline_filter,
    key: bloomline_key,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { contains(filter, key) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_u64(
    filter: *const bloomline_filter,
    key: u64,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { split!(contains(filter: *const bloomline_filter, key) -> bloomline_answer) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_i64(
    filter: *const bloomline_filter,
    key: i64,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe { split!(contains(filter: *const bloomline_filter, key) -> bloomline_answer) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_text(
    filter: *const bloomline_filter,
    key: *const c_char,
    size: usize,
) -> bloomline_answer {
    // SAFETY: the header's contract.
    unsafe {
        split!(contains(filter: *const bloomline_filter, TextAt(key, size)) -> bloomline_answer)
    }
}

/// Adds the key. If it fails, the filter keeps all that it had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert(
    filter: *mut bloomline_filter,
    key: bloomline_key,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { insert(filter, key) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_u64(
    filter: *mut bloomline_filter,
    key: u64,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { split!(insert(filter: *mut bloomline_filter, key) -> bloomline_result) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_i64(
    filter: *mut bloomline_filter,
    key: i64,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { split!(insert(filter: *mut bloomline_filter, key) -> bloomline_result) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_text(
    filter: *mut bloomline_filter,
    key: *const c_char,
    size: usize,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { split!(insert(filter: *mut bloomline_filter, TextAt(key, size)) -> bloomline_result) }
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
    unsafe { insert_if_new(filter, key, is_new) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new_u64(
    filter: *mut bloomline_filter,
    key: u64,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe {
        split!(insert_if_new(filter: *mut bloomline_filter, key, is_new: *mut bool) -> bloomline_result)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new_i64(
    filter: *mut bloomline_filter,
    key: i64,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe {
        split!(insert_if_new(filter: *mut bloomline_filter, key, is_new: *mut bool) -> bloomline_result)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_if_new_text(
    filter: *mut bloomline_filter,
    key: *const c_char,
    size: usize,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe {
        split!(insert_if_new(filter: *mut bloomline_filter, TextAt(key, size), is_new: *mut bool) -> bloomline_result)
    }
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
