//! Rules that make differently written keys the same key.

use core::fmt;
use core::str::FromStr;

use super::TimestampSorts;
use crate::error::Error;

/// How a filter reads its keys.
///
/// A filter saves its settings and applies them to every key itself, so a service that loads a
/// file reads keys as the program that built it did. The default changes no key and is the
/// fastest. The others may allocate, even in batch calls.
///
/// ```
/// let mut emails = bloomline::BlockedFilter::builder(1000).ignore_case().trim().build()?;
/// emails.insert(" Ada@Example.org");
/// assert!(emails.contains("ada@example.org"));
/// # Ok::<(), bloomline::Error>(())
/// ```
///
/// Text follows the rules of Unicode 17.0, whichever compiler built the program.
///
/// With the `serde` feature it reads as `{"key_type": "ip", "trim": true}`. A field that is left
/// out has its default, and an unknown one is refused.
#[derive(Clone, Copy, Debug, Default, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct KeySettings {
    /// Whether the filter holds text, integers, IP addresses, UUIDs or digests.
    pub key_type: KeyType,
    /// Folds the case of text, by Unicode's rules where it is UTF-8.
    pub ignore_case: bool,
    /// Drops white space around text: Unicode's if the key is UTF-8, or else ASCII's.
    pub trim: bool,
    /// Gives integers a cheaper hash: see [`Builder::quick_integers`](crate::Builder::quick_integers).
    pub quick_integers: bool,
    /// Makes canonically equivalent Unicode one key: `é` is `e` followed by U+0301.
    pub normalize: bool,
    /// The sorts of timestamp that the filter holds. It is saved with the settings but changes no
    /// hash, so `==` and serde leave it out.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub timestamps: TimestampSorts,
}

impl PartialEq for KeySettings {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hashing_bits() == other.hashing_bits()
    }
}

/// What a filter's keys are. Once that is declared, `42` and `"42"` are the same key.
///
/// ```
/// use bloomline::KeyType;
///
/// assert_eq!("Int".parse::<KeyType>()?, KeyType::Integer);
/// assert_eq!(KeyType::Integer.to_string(), "integer");
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum KeyType {
    /// Any mix of keys, each hashed as it is given.
    #[default]
    Unspecified,
    /// Text. A number, a `bool`, a timestamp, an address or a UUID stands for the text that it
    /// prints as. An IPv4-mapped address prints as IPv4 here, and a socket address without its zone.
    #[cfg_attr(feature = "serde", serde(alias = "string"))]
    Text,
    /// Integers. Text that [spells one](KeySettings::parse_integer) stands for it.
    #[cfg_attr(feature = "serde", serde(alias = "int"))]
    Integer,
    /// IP addresses. Text that [spells one](KeySettings::parse_ip) stands for it, as does a socket
    /// address at any port.
    Ip,
    /// UUIDs. Text that [spells one](KeySettings::parse_uuid) stands for it, as do its 16 bytes.
    Uuid,
    /// Digests and other bytes. Text that is an even number of hexadecimal digits, in either case,
    /// stands for the bytes that it spells. Bytes are never decoded, trimmed or folded, so here
    /// `"c0"` is `[0xc0]` and not `b"c0"`.
    Hex,
}

impl KeyType {
    /// Every key type, in the order above, by which files number them from 0.
    pub const ALL: &[Self] = &[
        Self::Unspecified,
        Self::Text,
        Self::Integer,
        Self::Ip,
        Self::Uuid,
        Self::Hex,
    ];

    /// The name that it prints as, and then any others that it is read from.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Unspecified => &["unspecified"],
            Self::Text => &["text", "string"],
            Self::Integer => &["integer", "int"],
            Self::Ip => &["ip"],
            Self::Uuid => &["uuid"],
            Self::Hex => &["hex"],
        }
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.names()[0])
    }
}

/// Reads any of its [`names`](Self::names) in any letter case, with any white space around it.
impl FromStr for KeyType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_given = |name: &&str| name.eq_ignore_ascii_case(text.trim());
        (Self::ALL.iter().copied())
            .find(|key_type| key_type.names().iter().any(is_given))
            .ok_or_else(|| Error::invalid("key_type", "text, integer, ip, uuid or hex", text))
    }
}

impl KeySettings {
    /// Each setting that is on or off, with its name.
    pub fn flags(mut self) -> impl Iterator<Item = (&'static str, bool)> {
        self.flags_mut().map(|(name, on)| (name, *on)).into_iter()
    }

    pub(crate) fn flags_mut(&mut self) -> [(&'static str, &mut bool); 4] {
        [
            ("ignore_case", &mut self.ignore_case),
            ("trim", &mut self.trim),
            ("normalize", &mut self.normalize),
            ("quick_integers", &mut self.quick_integers),
        ]
    }

    /// The settings as the file format stores them.
    #[inline]
    pub fn to_bits(self) -> u64 {
        self.hashing_bits() | u64::from(self.timestamps.to_bits()) << 16
    }

    #[inline]
    pub(super) fn hashing_bits(self) -> u64 {
        self.key_type as u64
            | u64::from(self.ignore_case) << 8
            | u64::from(self.trim) << 9
            | u64::from(self.quick_integers) << 10
            | u64::from(self.normalize) << 11
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for settings unknown to this release.
    pub fn from_bits(bits: u64) -> Option<Self> {
        let settings = Self {
            key_type: *KeyType::ALL.get(usize::from(bits as u8))?,
            ignore_case: bits & 1 << 8 != 0,
            trim: bits & 1 << 9 != 0,
            quick_integers: bits & 1 << 10 != 0,
            normalize: bits & 1 << 11 != 0,
            timestamps: TimestampSorts::from_bits((bits >> 16) as u32),
        };
        (settings.to_bits() == bits).then_some(settings)
    }

    #[inline(always)]
    pub(crate) fn alters_text(self) -> bool {
        let parses = !matches!(self.key_type, KeyType::Unspecified | KeyType::Text);
        parses | self.ignore_case | self.trim | self.normalize
    }
}

impl fmt::Display for KeySettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.key_type {
            KeyType::Unspecified => "keys of unspecified type",
            KeyType::Text => "text keys",
            KeyType::Integer => "integer keys",
            KeyType::Ip => "IP address keys",
            KeyType::Uuid => "UUID keys",
            KeyType::Hex => "hexadecimal keys",
        })?;
        let phrases = ["case ignored", "trimmed", "normalized", "quick integers"];
        let mut in_use = self.flags().zip(phrases).filter(|&((_, on), _)| on);
        in_use.try_for_each(|(_, phrase)| write!(f, ", {phrase}"))
    }
}
