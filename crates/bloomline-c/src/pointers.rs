//! C's pointers as Rust's references. Each function needs a pointer that is null or valid for `'a`.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::slice;

use crate::result::{Failed, invalid};

#[cold]
#[inline(never)]
pub fn null(name: &str) -> Failed {
    invalid(format_args!("{name} must not be null"))
}

#[inline(always)]
fn check_array<T>(start: *const T, count: usize, name: &str) -> Result<(), Failed> {
    #[cold]
    #[inline(never)]
    fn unfit(name: &str) -> Failed {
        invalid(format_args!(
            "{name} is misaligned, or larger than any array"
        ))
    }
    if start.is_null() {
        return Err(null(name));
    }
    match start.is_aligned() && count <= isize::MAX as usize / size_of::<T>() {
        true => Ok(()),
        false => Err(unfit(name)),
    }
}

#[inline(always)]
pub unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Failed> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(start, count, name)?;
    // SAFETY: the caller vouches for all that was not just checked.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// Bytes that `array` would not refuse.
#[inline(always)]
pub unsafe fn plain_bytes<'a>(start: *const u8, size: usize) -> Option<&'a [u8]> {
    // SAFETY: as in `array`.
    (!start.is_null() && size <= isize::MAX as usize)
        .then(|| unsafe { slice::from_raw_parts(start, size) })
}

/// Room for answers, which may not be initialized. Each starts as `value`.
pub unsafe fn answers<'a>(
    start: *mut bool,
    count: usize,
    value: bool,
) -> Result<&'a mut [bool], Failed> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(start, count, "the array for the answers")?;
    // SAFETY: as in `array`.
    unsafe {
        start.write_bytes(value.into(), count);
        Ok(slice::from_raw_parts_mut(start, count))
    }
}

/// Room for a result, which may not be initialized. It starts as `value`.
#[inline(always)]
pub unsafe fn output<'a, T>(place: *mut T, value: T, name: &str) -> Result<&'a mut T, Failed> {
    if place.is_null() {
        return Err(null(name));
    }
    // SAFETY: as in `array`.
    unsafe {
        place.write(value);
        Ok(&mut *place)
    }
}

unsafe fn string<'a>(start: *const c_char, name: &str) -> Result<&'a CStr, Failed> {
    match start.is_null() {
        true => Err(null(name)),
        // SAFETY: as in `array`.
        false => Ok(unsafe { CStr::from_ptr(start) }),
    }
}

pub unsafe fn utf8<'a>(start: *const c_char, name: &str) -> Result<&'a str, Failed> {
    // SAFETY: the contract is the same.
    let text = unsafe { string(start, name) }?.to_str();
    text.map_err(|_| invalid(format_args!("{name} must be UTF-8")))
}

pub unsafe fn file_path<'a>(start: *const c_char) -> Result<&'a Path, Failed> {
    // SAFETY: the contract is the same.
    #[cfg(unix)]
    let path: &std::ffi::OsStr =
        std::os::unix::ffi::OsStrExt::from_bytes(unsafe { string(start, "path") }?.to_bytes());
    // SAFETY: the contract is the same.
    #[cfg(not(unix))]
    let path = unsafe { utf8(start, "path") }?;
    Ok(Path::new(path))
}
