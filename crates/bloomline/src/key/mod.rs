//! What a filter can hold, and how a key becomes a hash.

mod adapters;
mod builtin;
mod compound;
mod decimal;
mod hash;
mod identifiers;
mod parse;
mod secret;
mod settings;
mod sorts;
mod spelling;
mod text;
mod timestamp;
mod unicode;
mod unicode_tables;
mod zones;

pub use adapters::{KeyHash, Prehashed, StdHash};
pub use compound::{Sequence, hash_tuple};
pub use decimal::Decimal;
pub use hash::KeyHasher;
pub(crate) use hash::{QUICK, fits_a_word};
pub(crate) use secret::folded_product;
pub use settings::{KeySettings, KeyType};
pub use sorts::KeySorts;
pub use spelling::{plain_spelling, rewritten_integer};
pub use text::Text;
pub use timestamp::Timestamp;
pub use unicode::trim;
pub use zones::{PARTS, TimestampSorts};

/// [`Key::sorts`], for a type whose values all have the same.
macro_rules! of_sort {
    ($sorts:ident) => {
        #[inline(always)]
        fn sorts(&self) -> $crate::key::KeySorts {
            $crate::key::KeySorts::$sorts
        }
    };
}
use of_sort;

/// A value that hashes the same in every process, on every platform and in every release.
/// [`StdHash`] is the one exception.
///
/// | Keys | Are the same key when |
/// |---|---|
/// | Strings, bytes and `char` | their bytes are equal: `"a"` is `b"a"` and `'a'` |
/// | Integers, `NonZero` too | their values are equal: `5u8` is `5i64` |
/// | `bool` | they are equal: `true` is not `1` |
/// | A [`Decimal`], which floats convert to | their values are equal: `2.50` is `2.5`, and `2.0` is `2` |
/// | A [`Timestamp`] or date | they are one instant, or one time in no zone |
/// | IP addresses | they are one address: `::ffff:10.0.0.1` is `10.0.0.1` |
/// | Socket addresses | their addresses and ports are |
/// | `Uuid`, with the `uuid` feature | their 16 bytes are equal |
/// | `Option` of a key | their contents are: `Some(5)` is `5`, and `None` is only itself |
/// | Tuples of 2 to 12 keys | their parts are: `("ab", "c")` is not `("a", "bc")` |
/// | A [`Sequence`] of keys | their lengths and parts are |
///
/// See also [`StdHash`] for any [`Hash`](core::hash::Hash) type, [`Prehashed`] for hashes of your
/// own, and [`KeySettings`].
///
/// Make your own type a key by passing on the fields that identify it:
///
/// ```
/// use bloomline::{BlockedFilter, Key, KeyHasher};
///
/// struct Visit {
///     user: u64,
///     page: String,
/// }
///
/// impl Key for Visit {
///     fn hash_key(&self, hasher: &KeyHasher) -> u64 {
///         (self.user, &self.page).hash_key(hasher)
///     }
/// }
///
/// let mut visits = BlockedFilter::new(1000, 0.01)?;
/// visits.insert(&Visit { user: 7, page: "/home".into() });
/// assert!(visits.contains(&(7, "/home")));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bloomline key",
    label = "not a key",
    note = "for a type of your own, implement `Key` by passing on the fields that identify it: `(self.id, &self.name).hash_key(hasher)`",
    note = "to make one key of a list, wrap it: `Sequence(&list)`; for a key each, call `insert_many` or `contains_many`",
    note = "convert a float with `Decimal::try_from`, and a time with `Timestamp::from`",
    note = "`Uuid` and `Bytes` need bloomline's `uuid` and `bytes` features",
    note = "if the filter is never saved, `StdHash(value)` takes any `Hash` type"
)]
pub trait Key {
    /// This key's hash under `hasher`.
    ///
    /// It must not change while a call holds the key, as it could through a `Cell` or a reused
    /// buffer: `contains_each` draws many keys before it hashes the first.
    fn hash_key(&self, hasher: &KeyHasher) -> u64;

    /// What it is made of, which a `DynFilter` checks. By default nothing is known, and nothing checked.
    #[inline(always)]
    fn sorts(&self) -> KeySorts {
        KeySorts::default()
    }

    /// Lets batch calls hash built-in keys together. Only the plumbing names what it returns, so
    /// no user can give a form that disagrees with its hash.
    #[doc(hidden)]
    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Other
    }
}

/// A built-in key that hashes just as this one does.
pub enum Form<'a> {
    /// An integer of any type.
    Integer(i128),
    /// Bytes or text. They hash alike only where the settings alter no text.
    Bytes(&'a [u8]),
    /// No built-in key.
    Other,
}

/// Sets the hashes of these keys apart from those of bytes and tuples.
#[derive(Clone, Copy)]
enum Tag {
    False = 1,
    True = 2,
    None = 3,
    Sequence = 4,
    Timestamp = 5,
    Decimal = 6,
}

impl Tag {
    /// `bytes` must not be 8 long, or this is the hash of an integer whose high half is the tag.
    #[inline(always)]
    fn hash(self, hasher: &KeyHasher, bytes: &[u8]) -> u64 {
        hasher.hash_bytes_after(self as u64, bytes)
    }
}
