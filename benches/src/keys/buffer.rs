//! A batch of keys, laid out so that Rust and C++ read the same memory.

use bloomline::{Key, KeyHasher};

/// A byte string inside a [`KeyBuffer`]: a `&[u8]` with a layout that C++ can rely on.
#[repr(C)]
pub struct Text {
    start: *const u8,
    len: usize,
}

#[allow(unsafe_code)]
// SAFETY: a `Text` only reads bytes that its buffer owns, as a `&[u8]` would.
unsafe impl Send for Text {}
#[allow(unsafe_code)]
// SAFETY: as for `Send`.
unsafe impl Sync for Text {}

impl Text {
    #[inline]
    #[allow(unsafe_code)]
    fn bytes(&self) -> &[u8] {
        // SAFETY: a `Text` is reachable only through a borrow of its buffer, which keeps the
        // bytes alive and unchanged.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl Key for Text {
    #[inline(always)]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        self.bytes().hash_key(hasher)
    }
}

/// A key as plain data, for contenders that don't use [`Key`].
pub enum KeyView<'a> {
    /// An integer key.
    Integer(u64),
    /// A string key.
    Text(&'a [u8]),
}

/// Either type of key that the harness uses.
pub trait AnyKey: Key + Sync {
    /// The key as plain data.
    fn view(&self) -> KeyView<'_>;

    /// Lends the key's bytes, little-endian for an integer.
    #[inline(always)]
    fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        match self.view() {
            KeyView::Integer(key) => read(&key.to_le_bytes()),
            KeyView::Text(key) => read(key),
        }
    }
}

impl AnyKey for u64 {
    #[inline]
    fn view(&self) -> KeyView<'_> {
        KeyView::Integer(*self)
    }
}

impl AnyKey for Text {
    #[inline]
    fn view(&self) -> KeyView<'_> {
        KeyView::Text(self.bytes())
    }
}

/// A batch of keys of one type.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    /// Integer keys.
    Integers(&'a [u64]),
    /// String keys.
    Texts(&'a [Text]),
}

/// Owns one batch of keys, and reuses its memory for the next.
#[derive(Default)]
pub struct KeyBuffer {
    integers: Vec<u64>,
    texts: Vec<Text>,
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

impl KeyBuffer {
    /// The batch made last.
    pub fn keys(&self) -> Keys<'_> {
        if self.texts.is_empty() {
            Keys::Integers(&self.integers)
        } else {
            Keys::Texts(&self.texts)
        }
    }

    pub(super) fn set_integers(&mut self, keys: impl Iterator<Item = u64>) {
        self.clear();
        self.integers.extend(keys);
    }

    pub(crate) fn set_texts(
        &mut self,
        ids: impl Iterator<Item = u64>,
        write: impl Fn(u64, &mut Vec<u8>),
    ) {
        self.clear();
        for id in ids {
            let start = self.bytes.len();
            write(id, &mut self.bytes);
            self.lengths.push(self.bytes.len() - start);
        }
        // Pointers are taken only now that the bytes have stopped moving.
        let mut rest = self.bytes.as_slice();
        self.texts.extend(self.lengths.iter().map(|&len| {
            let start = rest.as_ptr();
            rest = &rest[len..];
            Text { start, len }
        }));
    }

    /// Moves the strings apart, to where `malloc` would put them: each follows an 8-byte header,
    /// in a chunk of 32 bytes or a larger multiple of 16.
    pub(super) fn space_out(&mut self) {
        let chunk = |text: &Text| (text.len + 8).next_multiple_of(16).max(32);
        let mut bytes = vec![0; self.texts.iter().map(chunk).sum()];
        let mut rest = bytes.as_mut_slice();
        for text in &mut self.texts {
            let (place, after) = rest.split_at_mut(chunk(text));
            place[..text.len].copy_from_slice(text.bytes());
            (text.start, rest) = (place.as_ptr(), after);
        }
        self.bytes = bytes;
    }

    pub(super) fn swap_texts(&mut self, a: usize, b: usize) {
        self.texts.swap(a, b);
    }

    pub(super) fn texts(&self) -> &[Text] {
        &self.texts
    }

    fn clear(&mut self) {
        self.integers.clear();
        self.texts.clear();
        self.bytes.clear();
        self.lengths.clear();
    }
}
