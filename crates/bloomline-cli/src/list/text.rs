//! The second stage: bytes as UTF-8, where a flag or a mark names another encoding.

use std::io::{self, Read};

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::batch::READ_BYTES;
use super::layout::Layout;

/// The byte-order mark in UTF-8.
pub const MARK: &[u8] = "\u{feff}".as_bytes();

/// The encoding to decode from, given the first bytes. With none, bytes stay bytes.
pub fn encoding(layout: &Layout, head: &[u8]) -> Result<Option<&'static Encoding>> {
    // Keys that end in NUL may start with any bytes.
    let may_have_mark = !layout.null_data || layout.encoding.is_some();
    // The first of these starts with UTF-16's mark, and would be read as that.
    let is_utf_32 = matches!(head, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]);
    ensure!(
        !(may_have_mark && is_utf_32),
        "this list is in UTF-32; pipe it through `iconv -f utf-32 -t utf-8`"
    );
    let marked = Encoding::for_bom(head).filter(|_| may_have_mark);
    let named = marked.map(|(encoding, _)| encoding).or(layout.encoding);
    Ok(named.filter(|&named| named != UTF_8))
}

pub fn decode(bytes: Box<dyn Read>, from: Option<&'static Encoding>) -> io::Result<Box<dyn Read>> {
    if from.is_none() {
        return Ok(bytes);
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    let buffer = vec![0; READ_BYTES];
    Ok(Box::new(
        decoder.encoding(from).build_with_buffer(bytes, buffer)?,
    ))
}

/// The length of the byte-order marks that start a line. Files joined by `cat` each bring one.
pub fn marks(line: &[u8]) -> usize {
    line.chunks(MARK.len())
        .take_while(|&start| start == MARK)
        .count()
        * MARK.len()
}
