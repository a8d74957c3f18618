//! Text that would surely be misread, because its lines do not end as the flags say.

use memchr::{memchr, memchr2};

use super::key::Sieve;
use super::layout::Layout;

const NUL: &str = "the line starts or ends with a NUL byte; pass --encoding utf-16le or utf-16be \
                   for UTF-16, in a file of its own, or -z if keys end in NUL";
const LONE_CR: &str = r"the line ends with CR alone; convert the list with: tr '\r' '\n'";
const NO_NUL: &str = "the list has lines but no NUL; leave out -z, or end the key with NUL";
const NO_LINE_END: &str = "the list has no line end as UTF-16; name the right --encoding, \
                           or end the line";
const JOINED: &str = "from here on it is not UTF-16; pass that part as a file of its own";

/// The place and cause of the first flaw in `text`, whose first `old` bytes have passed already.
/// If `is_last`, the source ended there, and the reader has added a line end.
pub fn first(
    text: &[u8],
    old: usize,
    is_last: bool,
    layout: &Layout,
    sieve: &Sieve,
) -> Option<(usize, &'static str)> {
    if is_last && sieve.place.line == 1 {
        let only_line = &text[..old];
        if layout.null_data && only_line.contains(&b'\n') {
            return Some((0, NO_NUL));
        }
        // Nearly any bytes are valid UTF-16, but the wrong ones have no line end.
        let is_utf_16 = (layout.encoding).is_some_and(|named| named.name().starts_with("UTF-16"));
        if is_utf_16 && !only_line.is_ascii() && memchr2(b'\n', b'\r', only_line).is_none() {
            return Some((0, NO_LINE_END));
        }
    }
    if layout.null_data {
        return None;
    }
    if is_last && str::from_utf8(&text[..old]).is_ok_and(is_ascii_taken_for_utf_16) {
        return Some((0, JOINED));
    }
    if text[0] == 0 {
        return Some((0, NUL));
    }
    // A table's rows may end in CR. A log's line may hold one, unless no LF ever follows.
    let is_log = sieve.rule.takes_any_line && !sieve.rule.expect.is_value() && !is_last;
    let minds_cr = !layout.is_table() && (!is_log || layout.json_field.is_some());
    let from = if is_last { 0 } else { old.saturating_sub(1) };
    let from = (from + memchr2(0, b'\r', &text[from..])?).saturating_sub(1);
    let mut pairs = text[from..].iter().zip(&text[from + 1..]);
    let is_lone_cr = |(&byte, &next): (&u8, &u8)| (byte == b'\r') & (next != b'\n');
    // With no early exit this takes a vector at a time, which lists with CRLF need.
    let any_lone_cr = |any, pair| any | u8::from(is_lone_cr(pair));
    let has_lone_cr = minds_cr && pairs.clone().fold(0, any_lone_cr) > 0;
    if !has_lone_cr && memchr(0, &text[from..]).is_none() {
        return None;
    }
    let is_nul = |pair: (&u8, &u8)| matches!(pair, (0, b'\n' | b'\r') | (b'\n' | b'\r', 0));
    let at = from + pairs.position(|pair| is_nul(pair) || minds_cr && is_lone_cr(pair))?;
    let has_nul = text[at..at + 2].contains(&0);
    Some((at + 1, if has_nul { NUL } else { LONE_CR }))
}

/// Pairs of ASCII bytes decode as symbols and Chinese, and a last pair with LF as Gurmukhi or Gujarati.
fn is_ascii_taken_for_utf_16(rest: &str) -> bool {
    rest.ends_with(|last| ('\u{a00}'..'\u{b00}').contains(&last))
        && rest.contains(|other| ('\u{2100}'..'\u{7f00}').contains(&other))
}
