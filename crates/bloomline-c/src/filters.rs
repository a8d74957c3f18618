//! The calls that make, store, merge and free whole filters.

use std::ffi::{c_char, c_void};
use std::io::{self, Write};
use std::time::{Duration, SystemTime};
use std::{mem, ptr};

use bloomline::plumbing::check_memory;
use bloomline::{Ability, Builder, Collector, DynFilter, FilterKind, Key, MaybeMapped};

use crate::batch::{Sink, bloomline_batch};
use crate::handle::{Held, Usual, Writer, bloomline_filter, either, reader, writer};
use crate::pointers::{array, file_path, output, utf8};
use crate::result::{Failed, bloomline_result, invalid, no_memory, run};

/// The state of a filter, read from its bits.
#[repr(C)]
#[derive(Default)]
pub struct bloomline_health {
    /// About how many distinct keys it holds.
    pub estimated_keys: u64,
    /// The false-positive probability that it has now.
    pub fpp: f64,
    /// The share of its bits that are set.
    pub fill_ratio: f64,
    /// Whether it holds more keys than its capacity.
    pub over_capacity: bool,
    /// Whether it is so full that it passes most keys.
    pub saturated: bool,
    /// Whether its keys crowd into some blocks far more than chance allows.
    pub uneven: bool,
}

/// Bytes that bloomline allocated. Free them with bloomline_free_bytes.
#[repr(C)]
pub struct bloomline_bytes {
    pub data: *mut u8,
    pub size: usize,
    allocated: usize,
}

/// More than a call takes for paths, headers and buffers, whose allocations cannot report a failure.
const SCRATCH_BYTES: usize = 1 << 20;

fn run_with_scratch(work: impl FnOnce() -> Result<(), Failed>) -> bloomline_result {
    run(|| {
        check_memory(SCRATCH_BYTES)
            .map_err(Failed::from)
            .and_then(|()| work())
    })
}

/// `out` must be null or valid.
unsafe fn make<F: Into<MaybeMapped>>(
    out: *mut *mut bloomline_filter,
    work: impl FnOnce() -> Result<F, Failed>,
) -> bloomline_result {
    run(|| {
        // SAFETY: the contract is the same.
        let out = unsafe { output(out, ptr::null_mut(), "out") }?;
        check_memory(SCRATCH_BYTES)?;
        *out = bloomline_filter::allocate(work()?.into())?;
        Ok(())
    })
}

/// `options` must be null or valid.
unsafe fn builder(
    capacity: u64,
    fpp: f64,
    options: *const c_char,
) -> Result<Builder<DynFilter>, Failed> {
    let builder = DynFilter::builder(capacity).fpp(fpp);
    if options.is_null() {
        return Ok(builder);
    }
    // SAFETY: the contract is the same.
    let options = unsafe { utf8(options, "options") }?.split(',');
    (options.filter(|option| !option.trim().is_empty())).try_fold(builder, |builder, option| {
        let unfit = || {
            invalid(format_args!(
                "an option must be name=value, but is {option:?}"
            ))
        };
        let (name, value) = option.split_once('=').ok_or_else(unfit)?;
        Ok(builder.set(name.trim(), value)?)
    })
}

/// Makes an empty filter that holds `capacity` distinct keys at a false-positive probability of `fpp`.
///
/// `options` is NULL, or a list such as "kind=cuckoo, seed=7, ignore_case=true". The manual has them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_create(
    capacity: u64,
    fpp: f64,
    options: *const c_char,
    out: *mut *mut bloomline_filter,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(builder(capacity, fpp, options)?.build()?)) }
}

impl Sink for Collector<DynFilter> {
    fn needs_all(&self) -> bool {
        false
    }

    fn take<Q: Key>(&mut self, _: usize, keys: &[Q]) -> Result<(), Failed> {
        self.extend(keys);
        Ok(())
    }
}

/// Makes a filter of `keys`, sized for their distinct number. This is how to make the kind "static".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_from_keys(
    keys: bloomline_batch,
    fpp: f64,
    options: *const c_char,
    out: *mut *mut bloomline_filter,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe {
        make(out, || {
            let builder = builder(1, fpp, options)?;
            let hasher = builder.clone().plan()?.hasher();
            let mut collector = builder.collector();
            keys.feed(&hasher, &mut collector)?;
            Ok(collector.build()?)
        })
    }
}

/// Reads a saved filter and checks all of it. It comes back with its kind, seed and key settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_load(
    path: *const c_char,
    out: *mut *mut bloomline_filter,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe { make(out, || Ok(DynFilter::load(file_path(path)?)?)) }
}

/// Opens a saved filter read-only, in pages that processes share. A rotating filter is loaded instead.
/// Without `verify` it opens at once, but a damaged bit can then hide a key.
///
/// Replace the file only by a rename, as bloomline_save and `mv` do. Writing into it, as `cp` does,
/// changes answers or kills the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_map(
    path: *const c_char,
    verify: bool,
    out: *mut *mut bloomline_filter,
) -> bloomline_result {
    // SAFETY: the header's contract, and this function's own.
    unsafe { make(out, || Ok(MaybeMapped::map(file_path(path)?, verify)?)) }
}

/// Copies a filter out of the bytes of a file, and checks all of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_from_bytes(
    data: *const c_void,
    size: usize,
    out: *mut *mut bloomline_filter,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe {
        make(out, || {
            Ok(DynFilter::from_bytes(array(data.cast(), size, "data")?)?)
        })
    }
}

/// Makes a copy, which is neither mapped nor shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_copy(
    filter: *const bloomline_filter,
    out: *mut *mut bloomline_filter,
) -> bloomline_result {
    // SAFETY: the header's contract.
    unsafe {
        make(out, || match &reader(filter)?.held {
            Held::Alone(filter) => Ok(filter.try_clone()?),
            Held::Shared(filter) => Ok(filter.snapshot()?),
        })
    }
}

/// Lets threads change the filter while others use it. Call it before they start.
///
/// A blocked filter then takes no lock to ask or to insert. Other kinds, and a filter that was built
/// from a table's columns, take a readers-writer lock for each call, so give them batches. To save
/// or merge a shared filter, bloomline copies it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_share(filter: *mut bloomline_filter) -> bloomline_result {
    run_with_scratch(|| {
        // SAFETY: the header's contract, by which this call has the filter alone.
        unsafe {
            let taken = match &mut writer(filter)?.0 {
                Writer::Alone(alone) => {
                    mem::replace(&mut **alone, DynFilter::new(FilterKind::Blocked, 1, 0.5)?)
                }
                Writer::Shared(_) => return Ok(()),
            };
            (*filter).usual = Usual::default();
            (*filter).held = Held::Shared(taken.into());
        }
        Ok(())
    })
}

/// Frees a filter. It does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_free(filter: *mut bloomline_filter) {
    if !filter.is_null() {
        // SAFETY: the header's contract, and `allocate` made it as a `Box` would.
        drop(unsafe { Box::from_raw(filter) });
    }
}

/// Writes the filter to `path` atomically. It gives BLOOMLINE_OCCUPIED rather than replace a file that
/// is not a filter, or replace a filter that has keys by one that was never given any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_save(
    filter: *const bloomline_filter,
    path: *const c_char,
) -> bloomline_result {
    run_with_scratch(|| {
        // SAFETY: the header's contract.
        let (filter, path) = unsafe { (reader(filter)?, file_path(path)?) };
        Ok(filter.inspect(|filter| filter.save(path))?)
    })
}

/// A `Vec` that reports a failure to grow.
struct Buffer(Vec<u8>);

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve_exact(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives the bytes that bloomline_save would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_to_bytes(
    filter: *const bloomline_filter,
    out: *mut bloomline_bytes,
) -> bloomline_result {
    let bytes = |data, size, allocated| bloomline_bytes {
        data,
        size,
        allocated,
    };
    run(|| {
        // SAFETY: the header's contract.
        let (out, filter) = unsafe {
            (
                output(out, bytes(ptr::null_mut(), 0, 0), "out")?,
                reader(filter)?,
            )
        };
        check_memory(SCRATCH_BYTES)?;
        let mut buffer = Buffer(Vec::new());
        let is_written = filter.inspect(|filter| {
            let has_room = buffer.0.try_reserve_exact(filter.size_in_bytes()).is_ok();
            Ok(has_room && filter.write_to(&mut buffer).is_ok())
        })?;
        if !is_written {
            return Err(no_memory("the filter's bytes"));
        }
        let mut written = mem::ManuallyDrop::new(buffer.0);
        *out = bytes(written.as_mut_ptr(), written.len(), written.capacity());
        Ok(())
    })
}

/// Frees what bloomline_to_bytes gave, even if that failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_free_bytes(bytes: bloomline_bytes) {
    if !bytes.data.is_null() {
        // SAFETY: these are the parts of the `Vec` above.
        drop(unsafe { Vec::from_raw_parts(bytes.data, 0, bytes.allocated) });
    }
}

/// Adds every key of `other`, which must have the same kind, size, seed and key settings. Give both the
/// capacity that their union needs. If it fails, `filter` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_merge(
    filter: *mut bloomline_filter,
    other: *const bloomline_filter,
) -> bloomline_result {
    run_with_scratch(|| {
        // SAFETY: the header's contract, and they are two filters.
        let (other, (mut writer, _)) = unsafe {
            let other = reader(other)?;
            if ptr::eq(filter, other) {
                return Err(invalid("a filter cannot be merged into itself"));
            }
            (other, writer(filter)?)
        };
        Ok(other.inspect(|other| either!(Writer, &mut writer, filter => filter.union(other)))?)
    })
}

/// Tells how full the filter is and what rate it gives now. This reads all of its bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_health_of(
    filter: *const bloomline_filter,
    out: *mut bloomline_health,
) -> bloomline_result {
    run(|| {
        // SAFETY: the header's contract.
        let (out, filter) = unsafe { (output(out, Default::default(), "out")?, reader(filter)?) };
        check_memory(SCRATCH_BYTES)?;
        let health = either!(Held, &filter.held, filter => filter.health());
        *out = bloomline_health {
            estimated_keys: health.estimated_keys,
            fpp: health.fpp,
            fill_ratio: health.fill_ratio,
            over_capacity: health.over_capacity,
            saturated: health.saturated,
            uneven: health.uneven,
        };
        Ok(())
    })
}

/// Forgets the oldest bucket of a rotating filter. One with a window also does so by itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_rotate(filter: *mut bloomline_filter) -> bloomline_result {
    run_with_scratch(|| {
        // SAFETY: the header's contract.
        let (mut writer, _) = unsafe { writer(filter) }?;
        Ok(writer.alone(Ability::Expire, |filter| filter.rotate())?)
    })
}

/// Gives a filter with a window the time of an event, in nanoseconds since 1970. Call it before you
/// insert that event's key. From then on the filter follows these times, and not the system's clock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_rotate_to(
    filter: *mut bloomline_filter,
    nanoseconds: i64,
) -> bloomline_result {
    run(|| {
        // SAFETY: the header's contract.
        let (mut writer, _) = unsafe { writer(filter) }?;
        let since =
            u64::try_from(nanoseconds).map_err(|_| invalid("a time must not be negative"))?;
        let now = SystemTime::UNIX_EPOCH + Duration::from_nanos(since);
        Ok(writer.alone(Ability::Expire, |filter| filter.rotate_to(now))?)
    })
}
