//! A batch of keys. Text is plain `&[u8]`, so that bloomline treats it as it does its users' keys.

use bloomline::Key;

/// A key as plain data, for contenders that don't use [`Key`].
pub enum KeyView<'a> {
    /// An integer key.
    Integer(u64),
    /// A string key.
    Text(&'a [u8]),
}

/// Either type of key that the harness uses.
pub trait AnyKey: Key + Sized + Sync {
    /// The key as plain data.
    fn view(&self) -> KeyView<'_>;

    /// A batch of keys as plain data.
    fn batch(keys: &[Self]) -> Keys<'_>;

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

    fn batch(keys: &[Self]) -> Keys<'_> {
        Keys::Integers(keys)
    }
}

impl AnyKey for &[u8] {
    #[inline]
    fn view(&self) -> KeyView<'_> {
        KeyView::Text(self)
    }

    fn batch(keys: &[Self]) -> Keys<'_> {
        Keys::Texts(keys)
    }
}

/// A batch of keys of one type.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    /// Integer keys.
    Integers(&'a [u64]),
    /// String keys.
    Texts(&'a [&'a [u8]]),
}

impl<'a> Keys<'a> {
    pub(crate) fn integers(self) -> &'a [u64] {
        let Self::Integers(keys) = self else {
            unreachable!("only integers are removed");
        };
        keys
    }
}

/// Owns one batch of keys, and reuses its memory for the next.
#[derive(Default)]
pub struct KeyBuffer {
    integers: Vec<u64>,
    /// Slices of `bytes`. They are lent only for as long as the buffer is borrowed.
    texts: Vec<&'static [u8]>,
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
        self.slice_bytes(|len| len);
    }

    /// Moves the strings apart, to where `malloc` would put them: each follows an 8-byte header,
    /// in a chunk of 32 bytes or a larger multiple of 16.
    pub(super) fn space_out(&mut self) {
        let chunk = |len: usize| (len + 8).next_multiple_of(16).max(32);
        let mut bytes = Vec::with_capacity(self.lengths.iter().copied().map(chunk).sum());
        for text in self.texts.drain(..) {
            bytes.extend_from_slice(text);
            bytes.resize(bytes.len() - text.len() + chunk(text.len()), 0);
        }
        self.bytes = bytes;
        self.slice_bytes(chunk);
    }

    /// Fills `texts`, once the bytes have stopped moving. `space` is what a string of a length takes.
    #[allow(unsafe_code)]
    fn slice_bytes(&mut self, space: impl Fn(usize) -> usize) {
        // SAFETY: `texts` is emptied before `bytes` changes, and lent only with a borrow of `self`.
        let mut rest: &'static [u8] = unsafe { &*std::ptr::from_ref(self.bytes.as_slice()) };
        self.texts.extend(self.lengths.iter().map(|&len| {
            let text = &rest[..len];
            rest = &rest[space(len)..];
            text
        }));
    }

    pub(super) fn swap_texts(&mut self, a: usize, b: usize) {
        self.texts.swap(a, b);
    }

    pub(super) fn texts(&self) -> &[&[u8]] {
        &self.texts
    }

    fn clear(&mut self) {
        self.integers.clear();
        self.texts.clear();
        self.bytes.clear();
        self.lengths.clear();
    }
}
