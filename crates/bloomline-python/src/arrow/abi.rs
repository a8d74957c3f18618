//! The structures of Arrow's C data and stream interfaces.
//!
//! Only a producer fills them in, so one that is not released has pointers that are null or valid.
//! The interface gives no way to check that.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::malformed;

#[repr(C)]
pub struct Schema {
    pub format: *const c_char,
    pub name: *const c_char,
    pub metadata: *const u8,
    flags: i64,
    pub n_children: i64,
    pub children: *const *const Self,
    pub dictionary: *const Self,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

#[repr(C)]
pub struct Array {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    pub buffers: *const *const u8,
    pub children: *const *const Self,
    pub dictionary: *const Self,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

/// # Safety
///
/// They are the fields of a live schema or array, which outlives the result.
pub unsafe fn children<'a, T>(children: *const *const T, count: i64) -> PyResult<Vec<&'a T>> {
    // SAFETY: there are `count` pointers, each null or valid.
    let child = |index| unsafe { children.offset(index as isize).read().as_ref() };
    let present = |index| (!children.is_null()).then(|| child(index))?;
    let all: Option<_> = (0..count).map(present).collect();
    all.ok_or_else(|| malformed("a column is missing"))
}

type Getter<T> = Option<unsafe extern "C" fn(*mut Stream, *mut T) -> c_int>;

#[repr(C)]
pub struct Stream {
    get_schema: Getter<Schema>,
    get_next: Getter<Array>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

macro_rules! owned {
    ($($structure:ident in $capsule:literal),*) => {$(
        impl $structure {
            /// Moves it out of its capsule, which is left with a released one.
            pub fn take(capsule: &Bound<'_, PyAny>) -> PyResult<Self> {
                let place = capsule.cast::<PyCapsule>()?.pointer_checked(Some($capsule))?;
                // SAFETY: a capsule of this name holds this structure, and the interface lets a
                // consumer move it.
                let taken = unsafe { place.cast::<Self>().replace(Self::released()) };
                taken.live().ok_or_else(|| malformed("it was already released"))
            }

            fn released() -> Self {
                // SAFETY: its fields are integers, raw pointers and optional functions.
                unsafe { MaybeUninit::zeroed().assume_init() }
            }

            fn live(self) -> Option<Self> {
                self.release.is_some().then_some(self)
            }
        }

        impl Drop for $structure {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: we own it, and this is its last use.
                    unsafe { release(self) }
                }
            }
        }

        // SAFETY: the interface ties it to no thread.
        unsafe impl Send for $structure {}
    )*};
}
owned!(Schema in c"arrow_schema", Array in c"arrow_array", Stream in c"arrow_array_stream");

impl Stream {
    pub fn schema(&mut self) -> PyResult<Schema> {
        let schema = self.get(self.get_schema, Schema::released())?.live();
        schema.ok_or_else(|| malformed("the stream has no schema"))
    }

    pub fn next_array(&mut self) -> PyResult<Option<Array>> {
        self.get(self.get_next, Array::released()).map(Array::live)
    }

    fn get<T>(&mut self, getter: Getter<T>, mut out: T) -> PyResult<T> {
        let getter = getter.ok_or_else(|| malformed("the stream lacks a callback"))?;
        // SAFETY: the stream is live, and `out` is a released structure for it to fill.
        let code = unsafe { getter(self, &mut out) };
        if code == 0 {
            return Ok(out);
        }
        // After a failure there is no telling what it holds.
        std::mem::forget(out);
        // SAFETY: the last call failed, so this one is allowed. It gives null or a C string, which
        // lasts until the next call.
        let cause = self.get_last_error.and_then(|last_error| unsafe {
            let text = last_error(self);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        });
        let cause = cause.unwrap_or_else(|| format!("error {code}"));
        Err(PyOSError::new_err(format!(
            "the Arrow stream failed: {cause}"
        )))
    }
}
