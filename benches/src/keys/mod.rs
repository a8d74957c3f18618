//! The keys that every contender sees, made on demand from their index.

mod buffer;
mod file;
mod heap;
mod ids;

pub use buffer::{AnyKey, KeyBuffer, KeyView, Keys};
pub use file::KeyFile;
pub use heap::Heap;
pub use ids::{FIRST_STRANGER, below, scramble};

/// A family of distinct keys.
#[derive(Clone, Copy)]
pub enum Shape {
    /// Scrambled integers.
    Random,
    /// Text of 8 to 24 bytes.
    Short,
    /// Text of 30 to 120 bytes.
    Long,
    /// The lines of the user's file.
    File(&'static KeyFile),
}

impl Shape {
    /// What the data and the report call these keys.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "u64 keys",
            Self::Short => "8-24 byte text",
            Self::Long => "30-120 byte text",
            Self::File(_) => "your keys",
        }
    }

    /// How many absent keys there are before they repeat.
    pub fn strangers(self) -> u64 {
        match self {
            Self::File(file) => file.strangers(),
            _ => FIRST_STRANGER,
        }
    }

    /// Replaces the contents of `buffer` with the keys that have these ids.
    pub fn generate(self, ids: impl Iterator<Item = u64>, buffer: &mut KeyBuffer) {
        match self {
            Self::Random => buffer.set_integers(ids.map(scramble)),
            Self::Short => buffer.set_texts(ids, write_text::<8, 24>),
            Self::Long => buffer.set_texts(ids, write_text::<30, 120>),
            Self::File(file) => buffer.set_texts(ids, |id, out| out.extend(file.key(id))),
        }
    }
}

/// Every length from `LEAST` to `MOST` is as likely, for present and absent keys alike, lest a
/// key's length tell the branch predictor which it is.
fn write_text<const LEAST: u64, const MOST: u64>(id: u64, out: &mut Vec<u8>) {
    let end = out.len() + (LEAST + below(scramble(id), MOST - LEAST + 1)) as usize;
    let digit = |place: u64| b"0123456789abcdefghijklmnopqrstuv"[(id >> (5 * place)) as usize % 32];
    out.extend_from_slice(&[7, 6, 5, 4, 3, 2, 1, 0].map(digit));
    out.resize(end, b'x');
}
