//! Trimming, case folding and normalization, fixed at Unicode 17.0.
//!
//! The standard library's rules follow the compiler, so an upgrade would hide saved keys.

use alloc::string::String;
use alloc::vec::Vec;

use unicode_normalization::UnicodeNormalization;

use super::unicode_tables::{FOLDS_TO_ONE, FOLDS_TO_SEVERAL, NORMALIZABLE};

/// `text` without the white space that the setting `trim` drops.
pub fn trim(text: &[u8]) -> &[u8] {
    match str::from_utf8(text) {
        Ok(text) => text.trim_matches(is_white_space).as_bytes(),
        Err(_) => text.trim_ascii(),
    }
}

fn is_white_space(character: char) -> bool {
    matches!(
        u32::from(character),
        0x9..=0xd | 0x20 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a
            | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000
    )
}

/// Maps each character to lower case, then upper, then lower. Lowering alone would keep "ς" apart
/// from "σ", and "ß" from "SS".
pub(super) fn fold_case(text: &[u8]) -> Vec<u8> {
    rewrite_utf8(text, |text, folded| {
        for character in text.chars() {
            push_folded(character, folded);
        }
    })
}

fn push_folded(character: char, folded: &mut String) {
    if character.is_ascii() {
        return folded.push(character.to_ascii_lowercase());
    }
    let code = u32::from(character);
    if let Ok(index) = FOLDS_TO_SEVERAL.binary_search_by_key(&code, |&(code, _)| code) {
        return folded.push_str(FOLDS_TO_SEVERAL[index].1);
    }
    let run = FOLDS_TO_ONE.partition_point(|&(_, last, ..)| last < code);
    folded.push(match FOLDS_TO_ONE.get(run) {
        Some(&(first, _, step, to)) if code >= first && (code - first).is_multiple_of(step) => {
            char::from_u32(to + (code - first)).expect("the table holds characters")
        }
        _ => character,
    });
}

/// Normalization Form D.
///
/// Unicode never changes how an assigned character normalizes. The crate is shown only characters
/// that 17.0 had assigned, so its later versions give the same result.
pub(super) fn decompose(text: &[u8]) -> Vec<u8> {
    const { assert!(unicode_normalization::UNICODE_VERSION.0 >= 17) };
    rewrite_utf8(text, |mut rest, decomposed| {
        while !rest.is_empty() {
            let (kept, after) = rest.split_at(rest.find(may_change).unwrap_or(rest.len()));
            let end = after.find(|character| !may_change(character));
            let (run, after) = after.split_at(end.unwrap_or(after.len()));
            decomposed.push_str(kept);
            decomposed.extend(run.nfd());
            rest = after;
        }
    })
}

fn may_change(character: char) -> bool {
    let code = u32::from(character);
    let range = NORMALIZABLE.partition_point(|&(_, last)| last < code);
    (NORMALIZABLE.get(range)).is_some_and(|&(first, _)| first <= code)
}

/// Rewrites each stretch of UTF-8 in `text`, and keeps the bytes between them.
fn rewrite_utf8(text: &[u8], rewrite: impl Fn(&str, &mut String)) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut stretch = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        stretch.clear();
        rewrite(chunk.valid(), &mut stretch);
        bytes.extend_from_slice(stretch.as_bytes());
        bytes.extend_from_slice(chunk.invalid());
    }
    bytes
}
