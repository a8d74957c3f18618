//! The second stage: bytes as UTF-8, where a flag or a mark names their encoding.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::batch::READ_BYTES;
use super::layout::Layout;

/// The byte-order mark in UTF-8.
pub const MARK: &[u8] = "\u{feff}".as_bytes();

/// Decodes `bytes`, which start with `head`. With no flag and no mark of UTF-16, bytes stay bytes.
pub fn decode(bytes: Box<dyn Read>, head: &[u8], layout: &Layout) -> Box<dyn Read> {
    let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
    // Keys that end in NUL may start with any bytes.
    let marked = marked.filter(|&encoding| encoding != UTF_8 && !layout.null_data);
    match layout.encoding.or(marked) {
        None => bytes,
        Some(encoding) => Box::new(Decoded {
            bytes: BufReader::with_capacity(READ_BYTES, bytes),
            decoder: encoding.new_decoder(),
            end: None,
        }),
    }
}

/// The crates that wrap a decoder so either replace bad bytes, or hold back a pipe's short lines.
struct Decoded {
    bytes: BufReader<Box<dyn Read>>,
    decoder: Decoder,
    /// Why it stopped, to be reported after the text that came before.
    end: Option<DecoderResult>,
}

impl Read for Decoded {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while self.end.is_none() {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) =
                (self.decoder).decode_to_utf8_without_replacement(bytes, text, is_last);
            self.bytes.consume(read);
            if is_last || matches!(result, DecoderResult::Malformed(..)) {
                self.end = Some(result);
            }
            if written > 0 {
                return Ok(written);
            }
        }
        if self.end == Some(DecoderResult::InputEmpty) {
            return Ok(0);
        }
        Err(io::Error::other(format!(
            "this line is not valid {}; mend it, or name the right --encoding",
            self.decoder.encoding().name()
        )))
    }
}

/// Refuses a line or key with a NUL at either end, as UTF-16 has that was not decoded.
#[inline]
pub fn ensure_decoded(text: &[u8]) -> Result<()> {
    ensure!(
        !matches!(text, [0, ..] | [.., 0]),
        "the key starts or ends with a NUL byte; pass --encoding utf-16le or utf-16be for UTF-16, \
         in a file of its own, or -z if keys end in NUL"
    );
    Ok(())
}

/// The length of the byte-order marks that start a line. Files joined by `cat` each bring one.
#[inline]
pub fn marks(line: &[u8]) -> usize {
    let starts = line.as_chunks::<3>().0.iter();
    starts.take_while(|&start| start == MARK).count() * MARK.len()
}
