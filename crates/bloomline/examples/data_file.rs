//! Data files that each end in a filter of their keys, as a storage engine keeps them.
//!
//! `cargo run --release -p bloomline --example data_file`
//!
//! A file is its rows, zeros up to a multiple of 64 bytes, the filter, and the length of the rows.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use bloomline::{BlockedFilter, BlockedView};
use memmap2::Mmap;

const FILES: usize = 20;
const ROWS_IN_A_FILE: usize = 1000;

/// The number of rows is not known until the last one is written.
fn write(path: &Path, rows: impl Iterator<Item = (String, usize)>) -> Result<(), Box<dyn Error>> {
    let mut file = BufWriter::new(File::create_new(path)?);
    let mut keys = BlockedFilter::builder(0).fpp(0.01).collector();
    let mut length = 0;
    for (key, value) in rows {
        let row = format!("{key}={value}\n");
        file.write_all(row.as_bytes())?;
        length += row.len();
        keys.insert(&key);
    }
    // At a multiple of 64, each of the filter's blocks is one cache line.
    file.write_all(&[0; 64][..length.next_multiple_of(64) - length])?;
    keys.build()?.write_to(&mut file)?;
    file.write_all(&(length as u64).to_le_bytes())?;
    Ok(file.flush()?)
}

/// A map that a file's reader and its filter both hold.
#[derive(Clone)]
struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

struct DataFile {
    map: SharedMap,
    rows_length: usize,
    keys: BlockedView<'static>,
}

impl DataFile {
    #[allow(unsafe_code)]
    fn open(path: &Path) -> Result<Self, Box<dyn Error>> {
        // SAFETY: a data file never changes once it is written.
        let map = SharedMap(Arc::new(unsafe { Mmap::map(&File::open(path)?)? }));
        let (rest, length) = map.0.split_last_chunk().ok_or("the file has no footer")?;
        let rows_length = usize::try_from(u64::from_le_bytes(*length))?;
        let start = rows_length.checked_next_multiple_of(64);
        let filter = start.ok_or("the footer is damaged")?..rest.len();
        Ok(Self {
            keys: BlockedView::from_owner(map.clone(), filter)?,
            rows_length,
            map,
        })
    }

    /// The slow part, which the filter spares.
    fn search(&self, key: &str) -> Option<&str> {
        let rows = str::from_utf8(&self.map.0[..self.rows_length]).ok()?;
        rows.lines()
            .find_map(|row| row.strip_prefix(key)?.strip_prefix('='))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let mut files = Vec::new();
    for number in 0..FILES {
        let path = folder.path().join(format!("{number}.data"));
        let ids = (number..FILES * ROWS_IN_A_FILE).step_by(FILES);
        write(&path, ids.map(|id| (format!("user:{id}"), 2 * id)))?;
        files.push(DataFile::open(&path)?);
    }

    let (lookups, mut searches) = (500, 0);
    for id in 0..lookups {
        let key = format!("user:{id}");
        let mut may_hold = [false; FILES];
        let filters = files.iter().map(|file| &*file.keys);
        BlockedFilter::contains_across(filters, &key, &mut may_hold);

        let candidates = files.iter().zip(may_hold).filter(|&(_, may)| may);
        let value = candidates
            .inspect(|_| searches += 1)
            .find_map(|(file, _)| file.search(&key));
        assert_eq!(value, Some(&*(2 * id).to_string()));
    }
    println!("{lookups} lookups in {FILES} files took {searches} searches.");
    Ok(())
}
