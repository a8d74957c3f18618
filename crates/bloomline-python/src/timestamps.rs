//! Keeps timestamps with a zone and without one apart, as either would miss the other in silence.

use bloomline::{DynFilter, Error, Key, KeyHasher, KeyType, Prehashed, Timestamp, TimestampSorts};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::Batch;

pub fn sort(is_zoned: bool) -> TimestampSorts {
    if is_zoned {
        TimestampSorts::ZONED
    } else {
        TimestampSorts::LOCAL
    }
}

#[inline(always)]
pub fn hash(hasher: &KeyHasher, nanoseconds: i128, is_zoned: bool) -> PyResult<Prehashed> {
    let key = if is_zoned {
        Timestamp::zoned(nanoseconds)
    } else {
        Timestamp::local(nanoseconds)
    };
    if hasher.key_settings().key_type == KeyType::Text && !key.is_date() {
        return Err(PyTypeError::new_err(
            "this filter holds text, and a timestamp can be written in many ways: \
             format it as the filter's keys were, or build the filter with no key_type",
        ));
    }
    Ok(Prehashed(key.hash_key(hasher)))
}

/// Fills an empty `batch`.
pub fn hash_all(
    hasher: &KeyHasher,
    nanoseconds: impl ExactSizeIterator<Item = i128>,
    is_zoned: bool,
    batch: &mut Batch,
) -> PyResult<()> {
    batch.timestamps = sort(is_zoned);
    batch.hashes.resize(nanoseconds.len(), Prehashed(0));
    for (slot, nanoseconds) in batch.hashes.iter_mut().zip(nanoseconds) {
        *slot = hash(hasher, nanoseconds, is_zoned)?;
    }
    Ok(())
}

/// The sorts of both, unless they clash.
pub fn join(held: TimestampSorts, given: TimestampSorts) -> PyResult<TimestampSorts> {
    held.join(given).map_err(|error| match error {
        Error::Mismatch { ours, theirs, .. } => PyTypeError::new_err(format!(
            "this filter's keys have {ours}, which {theirs} never match: \
             convert them with tz_localize or replace(tzinfo=...)"
        )),
        other => crate::error::to_python(other),
    })
}

/// The parts of a row that have either sort.
pub fn parts(held: TimestampSorts) -> Vec<usize> {
    let has = |part, is_zoned| held.join(sort(is_zoned).in_part(part)).ok() == Some(held);
    Vec::from_iter((0..crate::key::MOST_PARTS).filter(|&part| has(part, false) || has(part, true)))
}

/// Passes if keys with these sorts may be asked of `filter`.
#[inline(always)]
pub fn check(filter: &DynFilter, given: TimestampSorts) -> PyResult<()> {
    if given != TimestampSorts::default() {
        join(filter.key_settings().timestamps, given)?;
    }
    Ok(())
}

/// Call it before keys with these sorts go in.
#[inline(always)]
pub fn record(filter: &mut DynFilter, given: TimestampSorts) -> PyResult<()> {
    if given != TimestampSorts::default() {
        set(filter, join(filter.key_settings().timestamps, given)?);
    }
    Ok(())
}

pub fn set(filter: &mut DynFilter, sorts: TimestampSorts) {
    let mut settings = filter.key_settings();
    settings.timestamps = sorts;
    filter.set_key_settings(settings);
}
