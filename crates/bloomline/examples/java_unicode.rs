//! Regenerates the Java port's Unicode table, from what the library does to each character:
//!
//! ```text
//! cargo run --example java_unicode > java/src/main/resources/bloomline/unicode.bin
//! ```
//!
//! It has a record for each character that some key setting affects, in rising order: the character
//! as 4 big-endian bytes, a byte that is 1 for white space, its combining class, and then its folded
//! and decomposed forms. Each form is UTF-8 after a byte for its length.

extern crate alloc;

// The library keeps these private.
#[path = "../src/key/unicode.rs"]
mod unicode;
#[path = "../src/key/unicode_tables.rs"]
mod unicode_tables;

use std::io::{self, Write};

use unicode::{decompose, fold_case, trim};
use unicode_normalization::char::canonical_combining_class;

/// The crate may know later characters than the library, which leaves those where they are.
fn combining_class(character: char) -> u8 {
    let class = canonical_combining_class(character);
    let blocks_sorting = || {
        let between_highest_and_lowest = format!("\u{345}{character}\u{334}");
        decompose(between_highest_and_lowest.as_bytes()).starts_with("\u{345}".as_bytes())
    };
    if class == 0 || blocks_sorting() {
        0
    } else {
        class
    }
}

fn main() -> io::Result<()> {
    let mut table = Vec::new();
    // Hangul syllables decompose by arithmetic.
    for character in ('\0'..'\u{ac00}').chain('\u{d7a4}'..=char::MAX) {
        let mut buffer = [0; 4];
        let text = character.encode_utf8(&mut buffer).as_bytes();
        let traits = [trim(text).is_empty().into(), combining_class(character)];
        let forms = [fold_case(text), decompose(text)];
        if traits != [0, 0] || forms != [text, text] {
            table.extend(u32::from(character).to_be_bytes());
            table.extend(traits);
            for form in forms {
                table.push(form.len() as u8);
                table.extend(form);
            }
        }
    }
    io::stdout().write_all(&table)
}
