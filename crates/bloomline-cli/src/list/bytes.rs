//! The first stage: a source's bytes, unpacked if they are compressed.
//!
//! Each format goes to its own library. The crates that wrap all four stop without a word after
//! the first of several xz or bzip2 members, and take lists that start with "BZ" or "x^" for archives.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Result, bail};
use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};

use super::batch::READ_BYTES;
use super::source::Source;

/// Enough for `xz -9`, and for a window as large as zstd allows by default.
const MAX_XZ_MEMORY: u64 = 129 << 20;

/// Enough for every signature but tar's.
const SIGNATURE_BYTES: usize = 10;
const TAR_HEADER_BYTES: usize = 512;

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a skippable frame, which pzstd starts with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Self::Xz),
            // A word could start so, and it takes the mark of a block or of the end to be sure.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Self::Bzip2)
            }
            _ => None,
        }
    }

    fn unpack(self, packed: impl BufRead + 'static) -> io::Result<Unpacked> {
        let (name, decoder): (_, Box<dyn Read>) = match self {
            Self::Gzip => ("gzip", Box::new(MultiGzDecoder::new(packed))),
            Self::Zstd => ("zstd", Box::new(zstd::Decoder::with_buffer(packed)?)),
            Self::Xz => {
                let stream = Stream::new_stream_decoder(MAX_XZ_MEMORY, CONCATENATED)?;
                ("xz", Box::new(XzDecoder::new_stream(packed, stream)))
            }
            Self::Bzip2 => ("bzip2", Box::new(MultiBzDecoder::new(packed))),
        };
        Ok(Unpacked { name, decoder })
    }
}

/// The bytes of `source`, and the first few of them.
pub fn open(source: Source, advance: fn(u64)) -> Result<(Vec<u8>, Box<dyn Read>)> {
    let raw = source.open()?;
    let (mut head, mut bytes) = peek(Tracked { raw, advance })?;
    if let Some(compression) = Compression::of(&head) {
        (head, bytes) = peek(compression.unpack(BufReader::with_capacity(READ_BYTES, bytes))?)?;
    }
    if let Some(what) = other_format(&head) {
        bail!("this is not a list but {what}");
    }
    Ok((head, bytes))
}

/// Whether a regular file is compressed. One that cannot be read fails later, with its cause.
pub fn is_compressed(file: Source) -> bool {
    (file.open().and_then(peek)).is_ok_and(|(head, _)| Compression::of(&head).is_some())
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
        _ if head.starts_with(b"\x89BLMLN") => {
            "a filter, which holds no keys to read; `merge` combines filters"
        }
        _ if head.starts_with(b"SQLite format 3\0") => "a database; export the keys as text or CSV",
        _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.contains(&0) => {
            "a tar archive; pipe it through `tar -xO`"
        }
        _ if Compression::of(head).is_some() => "an archive in an archive; unpack it once first",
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

struct Tracked {
    raw: Box<dyn Read>,
    advance: fn(u64),
}

impl Read for Tracked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.raw.read(buffer)).inspect(|&read| (self.advance)(read as u64))
    }
}

/// A decoder whose errors name the format.
struct Unpacked {
    name: &'static str,
    decoder: Box<dyn Read>,
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            let name = self.name;
            let message = format!("cannot unpack the {name} data, which may be cut or damaged");
            io::Error::new(error.kind(), format!("{message}: {error}"))
        })
    }
}
