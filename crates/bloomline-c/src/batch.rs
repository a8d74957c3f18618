//! C's batches as the library's slices of keys. No key's bytes are copied.

use std::ffi::c_void;
use std::{ptr, slice};

use bloomline::plumbing::{Form, Text, check_texts};
use bloomline::{Key, KeyHasher, KeySorts};

use crate::key::{BLOOMLINE_BYTES, BLOOMLINE_TEXT, bloomline_key, bloomline_type};
use crate::pointers::array;
use crate::result::{Failed, invalid, no_memory};

/// Where some text or bytes are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bloomline_slice {
    pub data: *const c_void,
    pub size: usize,
}

/// Many keys, which stay in your memory. Make it with a `bloomline_batch_` function, and read only its count.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bloomline_batch {
    pub count: usize,
    form: u32,
    r#type: bloomline_type,
    items: *const c_void,
    text: bloomline_slice,
}

const U64: u32 = 1;
const I64: u32 = 2;
const U32: u32 = 3;
const I32: u32 = 4;
const SLICES: u32 = 5;
const ARROW: u32 = 6;
const LARGE_ARROW: u32 = 7;
const KEYS: u32 = 8;

fn batch<T>(form: u32, items: *const T, count: usize) -> bloomline_batch {
    let (data, size) = (ptr::null(), 0);
    bloomline_batch {
        count,
        form,
        r#type: 0,
        items: items.cast(),
        text: bloomline_slice { data, size },
    }
}

/// An array of integers, as are the next three.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_u64(keys: *const u64, count: usize) -> bloomline_batch {
    batch(U64, keys, count)
}

#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_i64(keys: *const i64, count: usize) -> bloomline_batch {
    batch(I64, keys, count)
}

#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_u32(keys: *const u32, count: usize) -> bloomline_batch {
    batch(U32, keys, count)
}

#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_i32(keys: *const i32, count: usize) -> bloomline_batch {
    batch(I32, keys, count)
}

/// An array of pointers and lengths. `type` is BLOOMLINE_TEXT or BLOOMLINE_BYTES.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_slices(
    r#type: bloomline_type,
    keys: *const bloomline_slice,
    count: usize,
) -> bloomline_batch {
    bloomline_batch {
        r#type,
        ..batch(SLICES, keys, count)
    }
}

/// An Arrow column of BLOOMLINE_TEXT or BLOOMLINE_BYTES. Key i is `data` from `offsets[i]` up to
/// `offsets[i + 1]`, so there are `count + 1` offsets. None may be negative, fall, or pass `size`.
/// For a sliced column, add its offset to `offsets`. A null row is read as the bytes that it has.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_arrow(
    r#type: bloomline_type,
    offsets: *const i32,
    count: usize,
    data: *const c_void,
    size: usize,
) -> bloomline_batch {
    bloomline_batch {
        r#type,
        text: bloomline_slice { data, size },
        ..batch(ARROW, offsets, count)
    }
}

/// The same with 64-bit offsets.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_large_arrow(
    r#type: bloomline_type,
    offsets: *const i64,
    count: usize,
    data: *const c_void,
    size: usize,
) -> bloomline_batch {
    bloomline_batch {
        r#type,
        text: bloomline_slice { data, size },
        ..batch(LARGE_ARROW, offsets, count)
    }
}

/// An array of keys of any types.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_batch_keys(
    keys: *const bloomline_key,
    count: usize,
) -> bloomline_batch {
    batch(KEYS, keys, count)
}

/// Takes the keys of a batch in order, a piece at a time.
pub trait Sink {
    /// Whether a failure must change nothing, for which all the keys must come in one piece.
    fn needs_all(&self) -> bool;

    /// `start` is where the piece is in its batch.
    fn take<Q: Key>(&mut self, start: usize, keys: &[Q]) -> Result<(), Failed>;
}

/// Keys that must be converted are taken this many at a time, so that they stay in cache.
const PIECE: usize = 1024;

/// A slice whose pointer is valid and not null, as a key.
#[repr(transparent)]
struct Checked<const IS_TEXT: bool>(bloomline_slice);

impl<const IS_TEXT: bool> Checked<IS_TEXT> {
    /// `bytes` must outlive it.
    #[inline(always)]
    unsafe fn of(bytes: &[u8]) -> Self {
        let (data, size) = (bytes.as_ptr().cast(), bytes.len());
        Self(bloomline_slice { data, size })
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        // SAFETY: the type is only made of slices that were checked, and for the length of one call.
        unsafe { slice::from_raw_parts(self.0.data.cast(), self.0.size) }
    }
}

impl<const IS_TEXT: bool> Key for Checked<IS_TEXT> {
    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        match IS_TEXT {
            true => Text(self.bytes()).hash_key(hasher),
            false => self.bytes().hash_key(hasher),
        }
    }

    #[inline(always)]
    fn sorts(&self) -> KeySorts {
        if IS_TEXT {
            KeySorts::TEXT
        } else {
            KeySorts::BYTES
        }
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Bytes(self.bytes())
    }
}

/// Its methods need pointers that are null or valid.
impl bloomline_batch {
    pub(crate) unsafe fn feed(
        &self,
        hasher: &KeyHasher,
        sink: &mut impl Sink,
    ) -> Result<(), Failed> {
        // SAFETY: the contract is the same, and the form says what the items are.
        unsafe {
            match (self.form, self.r#type) {
                (U64, _) => sink.take(0, self.items::<u64>(0)?),
                (I64, _) => sink.take(0, self.items::<i64>(0)?),
                (U32, _) => sink.take(0, self.items::<u32>(0)?),
                (I32, _) => sink.take(0, self.items::<i32>(0)?),
                (KEYS, _) => {
                    let keys = self.items::<bloomline_key>(0)?.iter();
                    convert(keys.map(|key| key.read(hasher)), sink)
                }
                (SLICES..=LARGE_ARROW, BLOOMLINE_TEXT) => self.feed_slices::<true>(hasher, sink),
                (SLICES..=LARGE_ARROW, BLOOMLINE_BYTES) => self.feed_slices::<false>(hasher, sink),
                (SLICES..=LARGE_ARROW, _) => Err(invalid(
                    "the type of this batch must be BLOOMLINE_TEXT or BLOOMLINE_BYTES",
                )),
                _ => Err(invalid(
                    "a batch must come from a bloomline_batch_ function",
                )),
            }
        }
    }

    unsafe fn items<T>(&self, extra: usize) -> Result<&[T], Failed> {
        // An empty Arrow column may have no offsets at all.
        let count = self.count.saturating_add(extra.min(self.count));
        // SAFETY: the contract is the same.
        unsafe { array(self.items.cast(), count, "the batch's array") }
    }

    unsafe fn feed_slices<const IS_TEXT: bool>(
        &self,
        hasher: &KeyHasher,
        sink: &mut impl Sink,
    ) -> Result<(), Failed> {
        let sink = &mut CheckingTexts(hasher, sink);
        // SAFETY: the contract is the same. `Checked` has the layout of a slice, and ends with the call.
        unsafe {
            let data = array::<u8>(self.text.data.cast(), self.text.size, "the batch's data")?;
            match self.form {
                ARROW => feed_rows::<IS_TEXT>(self.items::<i32>(1)?, data, sink),
                LARGE_ARROW => feed_rows::<IS_TEXT>(self.items::<i64>(1)?, data, sink),
                _ if are_plainly_sound(self.items(0)?) => {
                    sink.take(0, self.items::<Checked<IS_TEXT>>(0)?)
                }
                _ => {
                    let check = |key: &bloomline_slice| {
                        let bytes = array(key.data.cast(), key.size, "a key's data")?;
                        Ok(Checked::<IS_TEXT>::of(bytes))
                    };
                    convert(self.items(0)?.iter().map(check), sink)
                }
            }
        }
    }
}

/// Whether no pointer is null and no size is negative. Either sets the top bit, so this vectorizes.
fn are_plainly_sound(keys: &[bloomline_slice]) -> bool {
    let bits = |key: &bloomline_slice| key.data.addr().wrapping_sub(1) | key.size;
    keys.iter().fold(0, |all, key| all | bits(key)) <= isize::MAX as usize
}

fn feed_rows<const IS_TEXT: bool>(
    offsets: &[impl Copy + Into<i64>],
    data: &[u8],
    sink: &mut impl Sink,
) -> Result<(), Failed> {
    #[cold]
    fn unfit(start: i64, end: i64, size: usize) -> Failed {
        invalid(format_args!(
            "Arrow offsets must rise within the {size} bytes of data, but a row runs from {start} to {end}"
        ))
    }
    let row = |ends: &[_]| {
        let [start, end] = [ends[0], ends[1]].map(Into::<i64>::into);
        let index = |offset| usize::try_from(offset as u64).unwrap_or(usize::MAX);
        match data.get(index(start)..index(end)) {
            // SAFETY: `convert` drops its keys before `data` ends.
            Some(bytes) => Ok(unsafe { Checked::<IS_TEXT>::of(bytes) }),
            None => Err(unfit(start, end, data.len())),
        }
    };
    convert(offsets.windows(2).map(row), sink)
}

fn convert<Q: Key>(
    mut keys: impl ExactSizeIterator<Item = Result<Q, Failed>>,
    sink: &mut impl Sink,
) -> Result<(), Failed> {
    let count = keys.len();
    let most = if sink.needs_all() {
        count
    } else {
        count.min(PIECE)
    };
    let mut room = Vec::new();
    (room.try_reserve_exact(most)).map_err(|_| no_memory("the batch"))?;
    let mut start = 0;
    // Even a batch of no keys is given, as the filter may refuse the call.
    loop {
        let piece = &mut room.spare_capacity_mut()[..most.min(count - start)];
        for (slot, key) in piece.iter_mut().zip(&mut keys) {
            slot.write(key?);
        }
        // SAFETY: the loop has filled it, as that many keys were left.
        let piece = unsafe { slice::from_raw_parts(piece.as_ptr().cast::<Q>(), piece.len()) };
        sink.take(start, piece)?;
        start += piece.len();
        if start == count {
            return Ok(());
        }
    }
}

struct CheckingTexts<'a, S>(&'a KeyHasher, &'a mut S);

impl<S: Sink> Sink for CheckingTexts<'_, S> {
    fn needs_all(&self) -> bool {
        self.1.needs_all()
    }

    fn take<Q: Key>(&mut self, start: usize, keys: &[Q]) -> Result<(), Failed> {
        check_texts(self.0.key_settings(), keys)?;
        self.1.take(start, keys)
    }
}
