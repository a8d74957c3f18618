//! Compressed data, member by member.
//!
//! Each format goes to its own library. The crates that wrap all four stop without a word after
//! the first of several xz or bzip2 members, and take lists that start with "BZ" or "x^" for archives.

use std::io::{self, BufRead, Read};
use std::mem;

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::Stream;

/// Enough to tell any of the formats.
pub const SIGNATURE_BYTES: usize = 10;

/// The window of `zstd --long=31`, as a power of two, where memory can be so large.
const MAX_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

type Packed = Box<dyn BufRead>;
type Unpack = fn(Packed) -> io::Result<Member>;

/// What unpacks data that starts with `head`, if that is compressed.
pub fn unpacker(head: &[u8]) -> Option<Unpack> {
    match head {
        [0x1f, 0x8b, ..] => Some(GZIP),
        // The second is a skippable frame, which pzstd starts with.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(ZSTD),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(XZ),
        // A word could start so, and it takes the mark of a block or of the end to be sure.
        [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] => {
            (rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90")).then_some(BZIP2)
        }
        _ => None,
    }
}

const GZIP: Unpack = |packed| Ok(Member::Gzip(GzDecoder::new(packed)));
const BZIP2: Unpack = |packed| Ok(Member::Bzip2(BzDecoder::new(packed)));

const ZSTD: Unpack = |packed| {
    let mut decoder = zstd::Decoder::with_buffer(packed)?.single_frame();
    decoder.window_log_max(MAX_WINDOW_LOG)?;
    Ok(Member::Zstd(decoder))
};

const XZ: Unpack = |packed| {
    let window_and_state = (1 << MAX_WINDOW_LOG) + (1 << 20);
    let stream = Stream::new_stream_decoder(window_and_state, 0)?;
    Ok(Member::Xz(XzDecoder::new_stream(packed, stream)))
};

/// One member of an archive. When it is read to its end, it turns into the next.
pub enum Member {
    Gzip(GzDecoder<Packed>),
    Zstd(zstd::Decoder<'static, Packed>),
    Xz(XzDecoder<Packed>),
    Bzip2(BzDecoder<Packed>),
}

impl Read for Member {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (format, name, result, packed) = match self {
                Self::Gzip(it) => (GZIP, "gzip", it.read(buffer), it.get_mut()),
                Self::Zstd(it) => (ZSTD, "zstd", it.read(buffer), it.get_mut()),
                Self::Xz(it) => (XZ, "xz", it.read(buffer), it.get_mut()),
                Self::Bzip2(it) => (BZIP2, "bzip2", it.read(buffer), it.get_mut()),
            };
            if let read @ 1.. = result.map_err(|error| explain(name, error))? {
                return Ok(read);
            }
            // Tape tools and block devices pad an archive with zeros.
            while packed.fill_buf()?.first() == Some(&0) {
                packed.consume(1);
            }
            let rest = packed.fill_buf()?;
            let next = match unpacker(rest) {
                Some(next) => next,
                None if rest.is_empty() => return Ok(0),
                None if rest.len() < SIGNATURE_BYTES => format,
                None => {
                    let message = format!("bytes that are not compressed follow the {name} data");
                    return Err(io::Error::other(
                        message + "; pass them as a file of their own",
                    ));
                }
            };
            *self = next(mem::replace(packed, Box::new(io::empty())))?;
        }
    }
}

fn explain(name: &str, error: io::Error) -> io::Error {
    // Neither zstd nor xz gives this cause a kind of its own.
    let cause = if error.to_string().contains("memory") {
        "whose window is over 2 GiB or over the free memory"
    } else {
        "which may be cut or damaged"
    };
    let message = format!("cannot unpack the {name} data, {cause}: {error}");
    io::Error::new(error.kind(), message)
}
