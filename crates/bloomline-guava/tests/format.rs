//! Reading and writing, with damaged data and awkward streams.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};

use bloomline_guava::{Error, GuavaFilter, LongFunnel, NoFunnel, is_guava_file};

/// Large enough to take several reads and writes.
fn sample() -> GuavaFilter<LongFunnel> {
    let filter = GuavaFilter::new(LongFunnel, 60_000, 0.01).unwrap();
    filter.insert_many(&Vec::from_iter(0..10_000));
    filter
}

/// Every loader must refuse `bytes` with a message that holds `cause`.
#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    assert!(!is_guava_file(&file));
    for result in [
        GuavaFilter::from_bytes(NoFunnel, bytes),
        GuavaFilter::read_from(NoFunnel, bytes),
        GuavaFilter::load(NoFunnel, &file),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn every_cut_is_refused() {
    let bytes = GuavaFilter::new(NoFunnel, 20, 0.01).unwrap().to_bytes();
    for found in 0..bytes.len() {
        let needed = if found < 6 { 6 } else { bytes.len() };
        assert_refused(
            &bytes[..found],
            &format!("needs {needed} bytes and has {found}"),
        );
    }
}

#[test]
fn bad_headers_are_refused() {
    for (header, cause) in [
        ([2, 7, 0, 0, 0, 1], "unknown strategy: its first byte is 2"),
        ([0xac, 0xed, 0, 5, 0x73, 0x72], "BloomFilter.writeTo"),
        ([1, 0, 0, 0, 0, 1], "k must be from 1 to 255, not 0"),
        ([1, 7, 0, 0, 0, 0], "word count must be at least 1, not 0"),
        ([1, 7, 0xff, 0xff, 0xff, 0xff], "at least 1, not -1"),
        (
            [1, 7, 0x7f, 0xff, 0xff, 0xff],
            "needs 17179869182 bytes and has 14",
        ),
    ] {
        assert_refused(&[&header[..], &[0; 8]].concat(), cause);
    }
}

#[test]
fn a_stored_k_wins_even_above_127() {
    let bytes = [1, 255, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0];
    assert_eq!(GuavaFilter::from_bytes(NoFunnel, &bytes).unwrap().k(), 255);
}

#[test]
fn only_a_stream_may_go_on_after_the_filter() {
    let filter = sample();
    let twice = filter.to_bytes().repeat(2);
    let whole = GuavaFilter::from_bytes(NoFunnel, &twice);
    assert!(matches!(whole, Err(Error::TrailingBytes { .. })));

    let mut stream = twice.as_slice();
    for _ in 0..2 {
        assert_eq!(
            GuavaFilter::read_from(LongFunnel, &mut stream).unwrap(),
            filter
        );
    }
    assert!(stream.is_empty());
}

#[test]
fn saving_replaces_a_file_with_one_that_is_recognised() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ids.bin");
    assert!(!is_guava_file(&path) && !is_guava_file(&folder));
    assert!(matches!(
        GuavaFilter::load(NoFunnel, &path),
        Err(Error::Io(_))
    ));

    let filter = sample();
    fs::write(&path, filter.to_bytes().repeat(2)).unwrap();
    assert!(!is_guava_file(&path));
    filter.save(&path).unwrap();
    assert!(is_guava_file(&path));
    assert_eq!(GuavaFilter::load(LongFunnel, &path).unwrap(), filter);
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_loads_like_a_file() {
    use std::os::fd::AsRawFd;

    let load_piped = |bytes: &[u8]| {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(bytes).unwrap();
        drop(writer);
        let path = format!("/dev/fd/{}", reader.as_raw_fd());
        assert!(!is_guava_file(&path));
        GuavaFilter::load(NoFunnel, path)
    };
    let bytes = include_bytes!("data/overfilled_mitz64.bin");
    assert_eq!(load_piped(bytes).unwrap().to_bytes(), bytes);
    assert!(matches!(
        load_piped(&bytes[..50]),
        Err(Error::Truncated { .. })
    ));
    assert!(matches!(
        load_piped(&bytes.repeat(2)),
        Err(Error::TrailingBytes { .. })
    ));
}

/// Moves 1 to 7 bytes a call, and is interrupted on every eighth.
struct Trickle<T> {
    inner: T,
    calls: usize,
}

impl<T> Trickle<T> {
    fn new(inner: T) -> Self {
        Self { inner, calls: 0 }
    }

    fn allowance(&mut self, wanted: usize) -> io::Result<usize> {
        self.calls += 1;
        match self.calls % 8 {
            0 => Err(ErrorKind::Interrupted.into()),
            bytes => Ok(bytes.min(wanted)),
        }
    }
}

impl<T: Read> Read for Trickle<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.allowance(buffer.len())?;
        self.inner.read(&mut buffer[..bytes])
    }
}

impl<T: Write> Write for Trickle<T> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let bytes = self.allowance(buffer.len())?;
        self.inner.write(&buffer[..bytes])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[test]
fn short_and_interrupted_io_changes_nothing() {
    let filter = sample();
    let mut bytes = Vec::new();
    filter.write_to(Trickle::new(&mut bytes)).unwrap();
    assert!(bytes == filter.to_bytes());
    let read = GuavaFilter::read_from(LongFunnel, Trickle::new(bytes.as_slice()));
    assert_eq!(read.unwrap(), filter);
}

#[test]
fn a_full_writer_is_an_error() {
    let result = sample().write_to(&mut [0; 100][..]);
    assert!(matches!(result, Err(Error::Io(_))));
}
