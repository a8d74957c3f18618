//! A pile of hashes that outgrows memory: sorted runs in a temporary file, merged as they are read.

use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::build::{Pile, Reader, Recipe, reserve};
use super::lookup::Static;
use super::sort::sort_distinct;
use crate::kind::Request;
use crate::{Error, Kernel, Prehashed};

pub(crate) struct Spill {
    directory: PathBuf,
    run_length: usize,
    held: Vec<u64>,
    /// It has no name, so it goes when the process does. There is none until a run is full.
    file: Option<File>,
    /// Where each run is, counted in hashes.
    runs: Vec<Range<u64>>,
}

impl Spill {
    /// It holds `run_length` hashes in memory, and as many again while it sorts them.
    pub(crate) fn new(directory: PathBuf, run_length: usize) -> Self {
        Self {
            directory,
            run_length,
            held: Vec::new(),
            file: None,
            runs: Vec::new(),
        }
    }

    pub(crate) fn extend(&mut self, hashes: &[Prehashed]) -> Result<(), Error> {
        self.add(hashes.iter().map(|hash| hash.0))
    }

    /// It reads the hashes twice: to count them, and to solve them. Each is half of the progress.
    pub(crate) fn build(
        mut self,
        request: Request,
        kernel: Kernel,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<Static, Error> {
        let half = (self.written() + self.held.len() as u64).max(1);
        let keys = self.count(&mut |counted| progress(counted, 2 * half))?;
        let mut report = |solved| progress(2 * half - (keys - solved), 2 * half);
        Recipe::new(request, keys, kernel)?.build(self, &mut report)
    }

    fn written(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end)
    }

    /// `Pile::close`, which tells `progress` the count so far.
    fn count(&mut self, progress: &mut dyn FnMut(u64)) -> Result<u64, Error> {
        if self.runs.is_empty() {
            return self.held.close();
        }
        self.write_run()?;
        self.held = Vec::new();
        let mut count = 0;
        self.read(&mut |hashes, _| {
            count += hashes.len() as u64;
            progress(count);
            Ok(hashes.len())
        })?;
        Ok(count)
    }

    /// If it fails, the hashes are still held.
    fn write_run(&mut self) -> Result<(), Error> {
        let (start, length) = (self.written(), self.held.close()?);
        let mut write = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(&self.directory)?),
            };
            file.seek(SeekFrom::Start(8 * start))?;
            file.write_all(bytemuck::cast_slice(&self.held))
        };
        write().map_err(|error| self.explain(&error))?;
        self.runs.push(start..start + length);
        self.held.clear();
        Ok(())
    }

    fn explain(&self, error: &io::Error) -> Error {
        let message = format!(
            "cannot keep the keys in a temporary file in {}, which needs 8 bytes a key: {error}",
            self.directory.display()
        );
        io::Error::new(error.kind(), message).into()
    }
}

impl Pile for Spill {
    fn another(&self) -> Self {
        Self::new(self.directory.clone(), self.run_length)
    }

    fn add(&mut self, mut hashes: impl ExactSizeIterator<Item = u64>) -> Result<(), Error> {
        while hashes.len() > 0 {
            if self.held.len() == self.run_length {
                self.write_run()?;
            }
            let room = self.run_length - self.held.len();
            self.held.add(hashes.by_ref().take(room))?;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<u64, Error> {
        self.count(&mut |_| {})
    }

    /// Each step reads ahead in every run, and sorts the hashes up to the least that a run has reached.
    /// However they are spread, that is at most half a run's worth.
    fn read(&self, reader: Reader<'_>) -> Result<(), Error> {
        let Some(file) = &self.file else {
            return self.held.read(reader);
        };
        let share = (self.run_length / 2).div_ceil(self.runs.len());
        let mut cursors = Vec::from_iter(self.runs.iter().cloned().map(Cursor::new));
        let (mut fresh, mut batch) = (Vec::new(), Vec::new());
        loop {
            for cursor in &mut cursors {
                let missing = share - cursor.ahead.len();
                reserve(&mut cursor.ahead, missing)?;
                (cursor.fill(file, share)).map_err(|error| self.explain(&error))?;
            }
            let unfinished = cursors.iter().filter(|cursor| !cursor.unread.is_empty());
            let reached = unfinished.filter_map(|cursor| cursor.ahead.last());
            let bound = reached.min().copied();
            for Cursor { ahead, .. } in &mut cursors {
                let due = ahead.partition_point(|&hash| hash <= bound.unwrap_or(u64::MAX));
                reserve(&mut fresh, due)?;
                fresh.extend(ahead.drain(..due));
            }
            sort_distinct(&mut fresh)?;
            reserve(&mut batch, fresh.len())?;
            batch.append(&mut fresh);
            let done = reader(&batch, bound.is_none())?;
            if bound.is_none() {
                return Ok(());
            }
            batch.drain(..done);
        }
    }
}

struct Cursor {
    ahead: Vec<u64>,
    unread: Range<u64>,
}

impl Cursor {
    fn new(unread: Range<u64>) -> Self {
        let ahead = Vec::new();
        Self { ahead, unread }
    }

    fn fill(&mut self, mut file: &File, share: usize) -> io::Result<()> {
        let held = self.ahead.len();
        let more = (self.unread.end - self.unread.start).min((share - held) as u64);
        if more == 0 {
            return Ok(());
        }
        self.ahead.resize(held + more as usize, 0);
        file.seek(SeekFrom::Start(8 * self.unread.start))?;
        self.unread.start += more;
        file.read_exact(bytemuck::cast_slice_mut(&mut self.ahead[held..]))
    }
}

#[cfg(test)]
mod tests {
    use std::string::ToString;

    use super::*;
    use crate::kind::build::{Build, Collected};
    use crate::kind::ribbon::shard::CROWDED;
    use crate::kind::sizing::Target;
    use crate::simd::next_hash;

    const REQUEST: Request = Request {
        capacity: 0,
        target: Target::Fpp(0.003),
        k: None,
        layout: None,
        quick_integers: false,
    };

    fn assert_builds_as_in_memory(hashes: Vec<Prehashed>, run_length: usize) {
        let (folder, kernel) = (tempfile::tempdir().unwrap(), Kernel::detect());
        let mut spill = Spill::new(folder.path().into(), run_length);
        hashes
            .chunks(777)
            .for_each(|hashes| spill.extend(hashes).unwrap());
        assert!(spill.runs.len() > 2 && folder.path().read_dir().unwrap().count() == 0);
        let mut reports = Vec::new();
        let spilled = spill.build(REQUEST, kernel, &mut |done, total| {
            reports.push((done, total))
        });
        assert!(reports.is_sorted() && reports.last().is_some_and(|(done, total)| done == total));
        let keys = Collected {
            hashes,
            request: REQUEST,
            kernel,
        };
        let held = Static::collect(keys, Default::default()).unwrap();
        let bytes =
            |bits: &Static| Vec::from_iter(bits.arrays().map(|array| array.bytes().to_vec()));
        assert!(bytes(&spilled.unwrap()) == bytes(&held));
    }

    #[test]
    fn runs_merge_to_the_same_filter() {
        let hashes =
            |distinct: u64| (0..400_000).map(move |at| Prehashed(next_hash(at % distinct) >> 7));
        assert_builds_as_in_memory(hashes(300_000).collect(), 50_000);
        assert_builds_as_in_memory(hashes(3000).collect(), 50_000);
        assert_builds_as_in_memory(hashes(5000).take(6000).collect(), 500);
    }

    #[test]
    fn a_crowded_shard_goes_in_pieces() {
        // `next_hash` makes neighbours of the multiples of this.
        let inverse = 0x572b_5ee7_7a54_e3bd;
        assert_eq!(next_hash(inverse), 2);
        let hashes =
            (0..2 * CROWDED as u64 + 300_000).map(|at| Prehashed(at.wrapping_mul(inverse)));
        assert_builds_as_in_memory(hashes.collect(), 200_000);
    }

    #[test]
    fn a_failed_write_names_the_directory_and_the_cause() {
        let mut spill = Spill::new("no such folder".into(), 10);
        let mut message = |file| {
            spill.file = file;
            spill.extend(&[Prehashed(0); 11]).unwrap_err().to_string()
        };
        assert!(message(None).contains("temporary file in no such folder"));
        if cfg!(target_os = "linux") {
            let full = File::options().write(true).open("/dev/full").unwrap();
            assert!(message(Some(full)).contains("No space left"));
        }
    }
}
