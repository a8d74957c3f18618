//! How a call ends: its code, its message, and the fence that stops a panic.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bloomline::{Error, ErrorCode};

/// How a call ended. The numbers never change, but later releases may add more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum bloomline_result {
    /// It worked.
    BLOOMLINE_OK = 0,
    /// An argument is null or outside its range, or a rate is out of reach.
    BLOOMLINE_INVALID_ARGUMENT = 1,
    /// There is no memory for it, or the filter's own limit allows no more.
    BLOOMLINE_OUT_OF_MEMORY = 2,
    /// This filter cannot do that, or has no such option.
    BLOOMLINE_UNSUPPORTED = 3,
    /// Two filters cannot be merged.
    BLOOMLINE_MISMATCH = 4,
    /// The filter has no room for the keys.
    BLOOMLINE_FULL = 5,
    /// The keys could never match those that the filter holds.
    BLOOMLINE_WRONG_KEY = 6,
    /// A list of keys to remove looks like the wrong one.
    BLOOMLINE_WRONG_LIST = 7,
    /// A save would destroy data.
    BLOOMLINE_OCCUPIED = 8,
    /// The data is foreign, cut short or damaged.
    BLOOMLINE_BAD_DATA = 9,
    /// The data needs a later release.
    BLOOMLINE_NEWER_FORMAT = 10,
    /// Reading or writing failed.
    BLOOMLINE_IO = 11,
    /// A bug in bloomline. If the call was changing a filter, free that filter.
    BLOOMLINE_INTERNAL = 255,
}
use bloomline_result::*;

/// What a lookup found. Only a certain "no" is 0, so as a condition a failure reads as present.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum bloomline_answer {
    /// The key was not inserted.
    BLOOMLINE_ABSENT = 0,
    /// The key was inserted, or is a false positive.
    BLOOMLINE_PRESENT = 1,
    /// The lookup failed: see bloomline_error_code.
    BLOOMLINE_UNKNOWN = 2,
}

impl From<bool> for bloomline_answer {
    #[inline(always)]
    fn from(found: bool) -> Self {
        if found {
            Self::BLOOMLINE_PRESENT
        } else {
            Self::BLOOMLINE_ABSENT
        }
    }
}

/// A failure whose code and message are already noted for its thread.
pub struct Failed;

/// It is part of each thread, so that a failure to allocate can be told.
type Message = [u8; 4608];

thread_local! {
    static CODE: Cell<bloomline_result> = const { Cell::new(BLOOMLINE_OK) };
    static MESSAGE: Cell<Message> = const { Cell::new([0; _]) };
}

/// The code of this thread's latest failure. A call that works does not reset it.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_error_code() -> bloomline_result {
    CODE.get()
}

/// The message of this thread's latest failure, or "". It lasts until the thread fails again or ends.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_error_message() -> *const c_char {
    MESSAGE.with(Cell::as_ptr).cast()
}

#[cold]
#[inline(never)]
fn fail(code: bloomline_result, message: &dyn Display) -> Failed {
    let mut text: Message = [0; _];
    let [room @ .., _terminator] = &mut text;
    // One that does not fit is cut short.
    _ = write!(&mut room[..], "{message}");
    CODE.set(code);
    MESSAGE.set(text);
    Failed
}

#[cold]
#[inline(never)]
pub fn invalid(message: impl Display) -> Failed {
    fail(BLOOMLINE_INVALID_ARGUMENT, &message)
}

#[cold]
pub fn no_memory(purpose: &str) -> Failed {
    let message = format_args!("cannot allocate memory for {purpose}");
    fail(BLOOMLINE_OUT_OF_MEMORY, &message)
}

impl From<Error> for Failed {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        let code = match error.code() {
            ErrorCode::InvalidArgument => BLOOMLINE_INVALID_ARGUMENT,
            ErrorCode::OutOfMemory => BLOOMLINE_OUT_OF_MEMORY,
            ErrorCode::Unsupported => BLOOMLINE_UNSUPPORTED,
            ErrorCode::Mismatch => BLOOMLINE_MISMATCH,
            ErrorCode::Full => BLOOMLINE_FULL,
            ErrorCode::WrongKey => BLOOMLINE_WRONG_KEY,
            ErrorCode::WrongList => BLOOMLINE_WRONG_LIST,
            ErrorCode::Occupied => BLOOMLINE_OCCUPIED,
            ErrorCode::BadData => BLOOMLINE_BAD_DATA,
            ErrorCode::NewerFormat => BLOOMLINE_NEWER_FORMAT,
            ErrorCode::Io => BLOOMLINE_IO,
            _ => BLOOMLINE_INTERNAL,
        };
        fail(code, &error)
    }
}

#[cold]
fn panicked(panic: Box<dyn Any + Send>) -> Failed {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
    fail(
        BLOOMLINE_INTERNAL,
        &format_args!("a bug in bloomline: {text}"),
    )
}

#[inline(always)]
pub fn fenced<T>(work: impl FnOnce() -> Result<T, Failed>) -> Result<T, Failed> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(panicked(panic)))
}

#[inline(always)]
pub fn run(work: impl FnOnce() -> Result<(), Failed>) -> bloomline_result {
    match fenced(work) {
        Ok(()) => BLOOMLINE_OK,
        Err(Failed) => CODE.get(),
    }
}

#[inline(always)]
pub fn answer(work: impl FnOnce() -> Result<bool, Failed>) -> bloomline_answer {
    fenced(work).map_or(bloomline_answer::BLOOMLINE_UNKNOWN, Into::into)
}
