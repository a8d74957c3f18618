//! The first stage: a source's bytes, unpacked if they are compressed.

use std::io::{self, BufReader, Cursor, Read};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::batch::READ_BYTES;
use super::source::Source;
use super::unpack::{SIGNATURE_BYTES, unpacker};

const TAR_HEADER_BYTES: usize = 512;

/// The bytes of `source`, and the first few of them.
pub fn open(source: Source, progress: &ProgressBar) -> Result<(Vec<u8>, Box<dyn Read>)> {
    let (mut head, mut bytes) = peek(progress.wrap_read(source.open()?))?;
    if let Some(unpack) = unpacker(&head) {
        let packed = Box::new(BufReader::with_capacity(READ_BYTES, bytes));
        (head, bytes) = peek(unpack(packed)?)?;
    }
    if let Some(what) = other_format(&head) {
        bail!("this is not a list but {what}");
    }
    Ok((head, bytes))
}

/// Whether a regular file is compressed. One that cannot be read fails later, with its cause.
pub fn is_compressed(file: Source) -> bool {
    (file.open().and_then(peek)).is_ok_and(|(head, _)| unpacker(&head).is_some())
}

/// What a file is that holds keys in a form which we cannot read, and how to get at them.
fn other_format(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            "a zip archive or a spreadsheet; pipe it through `unzip -p`, or save it as CSV"
        }
        [0xd0, 0xcf, 0x11, 0xe0, 0xa1, ..] => "an Office file; save it as CSV",
        [b'P', b'A', b'R', b'1', 0x15, ..] => "a Parquet file; export the keys as text or CSV",
        [b'7', b'z', 0xbc, 0xaf, 0x27, ..] => "a 7z archive; pipe it through `7z e -so`",
        [0x04, 0x22, 0x4d, 0x18, ..] => "an LZ4 archive; pipe it through `lz4 -dc`",
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            "UTF-32; pipe it through `iconv -f utf-32 -t utf-8`"
        }
        _ if head.starts_with(b"\x89BLMLN") => {
            "a filter, which holds no keys to read; `merge` combines filters"
        }
        _ if head.starts_with(b"SQLite format 3\0") => "a database; export the keys as text or CSV",
        _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.contains(&0) => {
            "a tar archive; pipe it through `tar -xO`"
        }
        _ if unpacker(head).is_some() => "an archive in an archive; unpack it once first",
        _ => return None,
    })
}

/// Reads the start of `reader`, and puts it back. It waits for no more than one line.
fn peek(mut reader: impl Read + 'static) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut head = Vec::new();
    while head.len() < SIGNATURE_BYTES && !head.iter().any(|byte| b"\n\r\0".contains(byte)) {
        let mut buffer = [0; TAR_HEADER_BYTES];
        match reader.read(&mut buffer) {
            // A terminal would wait for a second end if it were read again.
            Ok(0) => return Ok((head.clone(), Box::new(Cursor::new(head)))),
            Ok(read) => head.extend_from_slice(&buffer[..read]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}
