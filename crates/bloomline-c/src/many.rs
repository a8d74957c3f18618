//! The calls that take a batch.

use bloomline::plumbing::try_contains_many;
use bloomline::{Ability, Key};

use crate::batch::{Sink, bloomline_batch};
use crate::handle::{Held, Writer, bloomline_filter, either, reader, writer};
use crate::pointers::answers;
use crate::result::{Failed, bloomline_result, fenced, run};

struct Contains<'a>(&'a Held, &'a mut [bool]);

impl Sink for Contains<'_> {
    fn needs_all(&self) -> bool {
        false
    }

    fn take<Q: Key>(&mut self, start: usize, keys: &[Q]) -> Result<(), Failed> {
        let found = &mut self.1[start..][..keys.len()];
        Ok(match self.0 {
            Held::Alone(filter) => try_contains_many(filter, keys, found),
            Held::Shared(filter) => filter.try_contains_many(keys, found),
        }?)
    }
}

/// Sets `found[i]` to whether key i may have been inserted. It overlaps the keys' cache misses, so it is
/// faster than a loop. If it fails, every answer is true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_many(
    filter: *const bloomline_filter,
    keys: bloomline_batch,
    found: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    run(|| unsafe {
        let found = answers(found, keys.count, true)?;
        let asked = fenced(|| {
            let filter = reader(filter)?;
            keys.feed(&filter.hasher, &mut Contains(&filter.held, found))
        });
        asked.inspect_err(|_| found.fill(true))
    })
}

struct Insert<'a> {
    writer: Writer<'a>,
    /// Whether the keys of a failed call would count twice when it is tried again.
    counts_inserts: bool,
}

impl Sink for Insert<'_> {
    fn needs_all(&self) -> bool {
        self.counts_inserts
    }

    fn take<Q: Key>(&mut self, _: usize, keys: &[Q]) -> Result<(), Failed> {
        Ok(either!(Writer, &mut self.writer, filter => filter.try_insert_many(keys))?)
    }
}

/// Adds the keys. If it fails, some may have been added, except to a filter that can remove keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_many(
    filter: *mut bloomline_filter,
    keys: bloomline_batch,
) -> bloomline_result {
    // SAFETY: the header's contract.
    run(|| unsafe {
        let counts_inserts = reader(filter)?.kind.can(Ability::Remove);
        let (writer, hasher) = writer(filter)?;
        keys.feed(
            hasher,
            &mut Insert {
                writer,
                counts_inserts,
            },
        )
    })
}

struct InsertIfNew<'a>(Writer<'a>, &'a mut [bool]);

impl Sink for InsertIfNew<'_> {
    fn needs_all(&self) -> bool {
        true
    }

    fn take<Q: Key>(&mut self, _: usize, keys: &[Q]) -> Result<(), Failed> {
        Ok(either!(Writer, &mut self.0, filter => filter.try_insert_many_if_new(keys, self.1))?)
    }
}

/// As bloomline_insert_if_new for each key, in order. If it fails it adds none, unless a scalable filter
/// could not grow: `is_new` is then true for the new keys that it did add.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_many_if_new(
    filter: *mut bloomline_filter,
    keys: bloomline_batch,
    is_new: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    run(|| unsafe {
        let (is_new, (writer, hasher)) = (answers(is_new, keys.count, false)?, writer(filter)?);
        keys.feed(hasher, &mut InsertIfNew(writer, is_new))
    })
}

struct Remove<'a>(Writer<'a>, &'a mut [bool]);

impl Sink for Remove<'_> {
    fn needs_all(&self) -> bool {
        true
    }

    fn take<Q: Key>(&mut self, _: usize, keys: &[Q]) -> Result<(), Failed> {
        Ok((self.0).alone(Ability::Remove, |filter| filter.remove_many(keys, self.1))?)
    }
}

/// As bloomline_remove for each key, in order. If so many are absent that some of the others are likely
/// to be false positives, it gives BLOOMLINE_WRONG_LIST. If it fails it removes none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove_many(
    filter: *mut bloomline_filter,
    keys: bloomline_batch,
    removed: *mut bool,
) -> bloomline_result {
    // SAFETY: the header's contract.
    run(|| unsafe {
        let (removed, (writer, hasher)) = (answers(removed, keys.count, false)?, writer(filter)?);
        keys.feed(hasher, &mut Remove(writer, removed))
    })
}
