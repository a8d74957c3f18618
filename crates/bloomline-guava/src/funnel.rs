//! Guava's funnels: which bytes stand for a key.

use crate::{Digest, Sink};

/// Hashes keys of one type as a Java `Funnel` does.
///
/// To match a funnel of your own, put the same fields into a [`Sink`] in the same order:
///
/// ```
/// use bloomline_guava::{Digest, Funnel, GuavaFilter, Sink};
///
/// struct User {
///     id: i32,
///     name: String,
/// }
///
/// #[derive(PartialEq)] // Only `union` needs this.
/// struct UserFunnel;
///
/// // Java: (user, into) -> into.putInt(user.id).putString(user.name, UTF_8)
/// impl Funnel for UserFunnel {
///     type Key = User;
///
///     fn digest(&self, user: &User) -> Digest {
///         Sink::new().put_int(user.id).put_string(&user.name).finish()
///     }
/// }
///
/// let users = GuavaFilter::new(UserFunnel, 1_000, 0.01)?;
/// let user = User { id: 7, name: "root".into() };
/// users.insert(&user);
/// assert!(users.contains(&user));
/// # Ok::<(), bloomline_guava::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "a filter needs a funnel to hash keys: name it in the constructor or in `with_funnel`"
)]
pub trait Funnel {
    /// The type of the keys.
    type Key: ?Sized;

    /// Hashes `key`.
    fn digest(&self, key: &Self::Key) -> Digest;
}

/// `Funnels.stringFunnel(UTF_8)`. For another charset, encode the text and use [`ByteArrayFunnel`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StringFunnel;

impl Funnel for StringFunnel {
    type Key = str;

    #[inline]
    fn digest(&self, key: &str) -> Digest {
        Digest::of(key.as_bytes())
    }
}

/// `Funnels.unencodedCharsFunnel()`, which hashes a string as UTF-16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnencodedCharsFunnel;

impl Funnel for UnencodedCharsFunnel {
    type Key = str;

    #[inline]
    fn digest(&self, key: &str) -> Digest {
        Sink::new().put_unencoded_chars(key).finish()
    }
}

/// `Funnels.longFunnel()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LongFunnel;

impl Funnel for LongFunnel {
    type Key = i64;

    #[inline]
    fn digest(&self, key: &i64) -> Digest {
        Digest::of(&key.to_le_bytes())
    }
}

/// `Funnels.integerFunnel()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IntegerFunnel;

impl Funnel for IntegerFunnel {
    type Key = i32;

    #[inline]
    fn digest(&self, key: &i32) -> Digest {
        Digest::of(&key.to_le_bytes())
    }
}

/// `Funnels.byteArrayFunnel()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteArrayFunnel;

impl Funnel for ByteArrayFunnel {
    type Key = [u8];

    #[inline]
    fn digest(&self, key: &[u8]) -> Digest {
        Digest::of(key)
    }
}

/// Takes a funnel's place where no key is hashed.
///
/// Such a filter can be merged, inspected and saved. It takes keys only after
/// [`with_funnel`](crate::GuavaFilter::with_funnel), which is also how to choose at run time.
///
/// ```
/// use bloomline_guava::{GuavaFilter, LongFunnel, NoFunnel, StringFunnel};
/// # let ids = GuavaFilter::new(LongFunnel, 100, 0.01)?;
/// # ids.insert(&42);
/// # let (bytes, funnel_name) = (ids.to_bytes(), "long");
///
/// let filter = GuavaFilter::from_bytes(NoFunnel, &bytes)?;
/// assert_eq!(filter.health().estimated_keys, Some(1));
///
/// let found = match funnel_name {
///     "long" => filter.with_funnel(LongFunnel).contains(&42),
///     _ => filter.with_funnel(StringFunnel).contains("42"),
/// };
/// assert!(found);
/// # Ok::<(), bloomline_guava::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoFunnel;
