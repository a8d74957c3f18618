//! The bytes of Guava's `writeTo`: the strategy, k, the word count and the words, all big-endian.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use bloomline::plumbing::replace_file;

use crate::sizing::checked_k;
use crate::{Error, GuavaFilter, Plan, Strategy};

const HEADER_BYTES: usize = 6;

/// Words to a read or a write, so that callers need no buffer of their own.
const CHUNK_WORDS: usize = 4096;

/// Tells whether `path` is a regular file with a valid Guava header and just the length that the
/// header implies. It reads six bytes. A file that cannot be read gives `false`.
pub fn is_guava_file(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let check = || {
        let mut file = File::open(path)?;
        check_length(read_header(&mut file)?, file.metadata()?.len())
    };
    // Opening a pipe could block, and reading it would take bytes from its real reader.
    path.is_file() && check().is_ok()
}

impl<F> GuavaFilter<F> {
    /// Reads a file that holds one filter. `funnel` must be the one it was built with.
    ///
    /// ```
    /// # use bloomline_guava::{GuavaFilter, StringFunnel};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("seen.bin");
    /// let seen = GuavaFilter::new(StringFunnel, 1_000, 0.01)?;
    /// seen.insert("a");
    /// seen.save(&path)?;
    /// assert!(GuavaFilter::load(StringFunnel, &path)?.contains("a"));
    /// # Ok::<(), bloomline_guava::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`read_from`](Self::read_from), and bytes after the filter are refused.
    pub fn load(funnel: F, path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            return Self::read_whole(funnel, file, metadata.len());
        }
        // A pipe has no length to check first.
        let filter = Self::read_from(funnel, &mut file)?;
        let surplus = read_up_to(file, 1)?.len() as u64;
        check_length(filter.plan(), saved_length(filter.plan()) + surplus)?;
        Ok(filter)
    }

    /// Reads bytes that hold one filter. `funnel` must be the one it was built with.
    ///
    /// # Errors
    ///
    /// Those of [`read_from`](Self::read_from), and bytes after the filter are refused.
    pub fn from_bytes(funnel: F, bytes: &[u8]) -> Result<Self, Error> {
        Self::read_whole(funnel, bytes, bytes.len() as u64)
    }

    /// Guava's `readFrom`: reads one filter and leaves whatever follows it unread. `funnel` must be
    /// the one it was built with.
    ///
    /// The filter is allocated only once all its bytes have arrived, so for a moment it is in
    /// memory twice. [`load`](Self::load) avoids that.
    ///
    /// # Errors
    ///
    /// Refuses data that is cut short, an unknown strategy, a k of 0 and a word count below 1.
    /// Fails if reading does, or if the memory cannot be had.
    pub fn read_from(funnel: F, mut reader: impl Read) -> Result<Self, Error> {
        let plan = read_header(&mut reader)?;
        let words = read_up_to(reader, plan.size_in_bytes())?;
        check_length(plan, (HEADER_BYTES + words.len()) as u64)?;
        Self::read_words(funnel, plan, words.as_slice())
    }

    /// Writes the filter to a file. A crash leaves the old file or the new one, never a part.
    ///
    /// # Errors
    ///
    /// Fails if writing does, and refuses the files that [`bloomline::Filter::save`] refuses.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(replace_file(path.as_ref(), |file| self.write(file))?)
    }

    /// Guava's `writeTo`. Keys that other threads insert meanwhile may be left out.
    ///
    /// # Errors
    ///
    /// Fails if writing does.
    pub fn write_to(&self, writer: impl Write) -> Result<(), Error> {
        Ok(self.write(writer)?)
    }

    /// The bytes that [`write_to`](Self::write_to) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(HEADER_BYTES + self.size_in_bytes());
        self.write(&mut bytes).expect("a Vec accepts every write");
        bytes
    }

    fn read_whole(funnel: F, mut reader: impl Read, length: u64) -> Result<Self, Error> {
        let plan = read_header(&mut reader)?;
        check_length(plan, length)?;
        Self::read_words(funnel, plan, reader)
    }

    /// Allocates what `plan` says, so the caller must know that the words are there.
    fn read_words(funnel: F, plan: Plan, mut reader: impl Read) -> Result<Self, Error> {
        let filter = plan.build(funnel)?;
        let mut buffer = [[0; 8]; CHUNK_WORDS];
        for words in filter.bits.words().chunks(CHUNK_WORDS) {
            reader.read_exact(buffer[..words.len()].as_flattened_mut())?;
            for (word, bytes) in words.iter().zip(&buffer) {
                word.store(u64::from_be_bytes(*bytes), Relaxed);
            }
        }
        Ok(filter)
    }

    fn write(&self, mut writer: impl Write) -> io::Result<()> {
        writer.write_all(&header(self.plan()))?;
        let mut buffer = [[0; 8]; CHUNK_WORDS];
        for words in self.bits.words().chunks(CHUNK_WORDS) {
            for (word, bytes) in words.iter().zip(&mut buffer) {
                *bytes = word.load(Relaxed).to_be_bytes();
            }
            writer.write_all(buffer[..words.len()].as_flattened())?;
        }
        writer.flush()
    }
}

fn header(plan: Plan) -> [u8; HEADER_BYTES] {
    let ordinal = match plan.strategy {
        Strategy::Mitz32 => 0,
        Strategy::Mitz64 => 1,
    };
    let [a, b, c, d] = plan.words.to_be_bytes();
    [ordinal, plan.k.get(), a, b, c, d]
}

fn read_header(reader: impl Read) -> Result<Plan, Error> {
    let bytes = read_up_to(reader, HEADER_BYTES as u64)?;
    let [ordinal, k, a, b, c, d] = bytes[..] else {
        let (expected, found) = (HEADER_BYTES as u64, bytes.len() as u64);
        return Err(Error::Truncated { expected, found });
    };
    Ok(Plan {
        strategy: match ordinal {
            0 => Strategy::Mitz32,
            1 => Strategy::Mitz64,
            _ => return Err(Error::UnknownStrategy { ordinal }),
        },
        k: checked_k(k.into())?,
        words: match i32::from_be_bytes([a, b, c, d]) {
            words @ 1.. => words.cast_unsigned(),
            words => return Err(Error::InvalidWordCount { words }),
        },
    })
}

fn saved_length(plan: Plan) -> u64 {
    HEADER_BYTES as u64 + plan.size_in_bytes()
}

fn check_length(plan: Plan, found: u64) -> Result<(), Error> {
    let expected = saved_length(plan);
    match found.cmp(&expected) {
        Ordering::Less => Err(Error::Truncated { expected, found }),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(Error::TrailingBytes { expected }),
    }
}

/// Memory grows with the bytes that arrive, whatever `limit` is.
fn read_up_to(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
