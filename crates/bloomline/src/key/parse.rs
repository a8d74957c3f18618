//! The text that each key type reads as a value. Saved filters depend on just what is accepted.

use alloc::vec;
use core::net::IpAddr;

use super::KeySettings;

impl KeySettings {
    /// The integer that `text` spells in decimal with an optional sign, as
    /// [`KeyType::Integer`](crate::KeyType::Integer) reads it. Values above `i128::MAX` wrap, as
    /// `u128` keys do.
    pub fn parse_integer(text: &[u8]) -> Option<i128> {
        let text = str::from_utf8(text).ok()?;
        let unsigned = || text.parse().ok().map(u128::cast_signed);
        text.parse().ok().or_else(unsigned)
    }

    /// The address that `text` spells, as [`KeyType::Ip`](crate::KeyType::Ip) reads it.
    ///
    /// Square brackets and an IPv6 zone (`%eth0`) are dropped, and an IPv4-mapped address gives the
    /// IPv4 one. `010.0.0.1` is no address, as programs disagree on whether that is octal.
    pub fn parse_ip(text: &[u8]) -> Option<IpAddr> {
        let text = str::from_utf8(without_pair(text, b"[", b"]")).ok()?;
        let in_zone = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        let address = match text.split_once('%') {
            None => text.parse().ok()?,
            Some((_, zone)) if zone.is_empty() || !zone.bytes().all(in_zone) => return None,
            Some((address, _)) => IpAddr::V6(address.parse().ok()?),
        };
        Some(address.to_canonical())
    }

    /// The bytes of the UUID that `text` spells, as [`KeyType::Uuid`](crate::KeyType::Uuid) reads it.
    ///
    /// That is 32 hex digits in either case, with the four usual hyphens or none. They may be in
    /// braces, or follow `urn:uuid:`.
    pub fn parse_uuid(text: &[u8]) -> Option<[u8; 16]> {
        let text = match text.split_at_checked(9) {
            Some((prefix, rest)) if prefix.eq_ignore_ascii_case(b"urn:uuid:") => rest,
            _ => without_pair(text, b"{", b"}"),
        };
        let hyphens: &[usize] = match text.len() {
            32 => &[],
            36 => &[8, 13, 18, 23],
            _ => return None,
        };
        let value = (text.iter().enumerate()).try_fold(0, |value: u128, (at, &byte)| {
            if hyphens.contains(&at) {
                (byte == b'-').then_some(value)
            } else {
                Some(value << 4 | u128::from(char::from(byte).to_digit(16)?))
            }
        });
        value.map(u128::to_be_bytes)
    }
}

/// Lends `then` the bytes that an even number of hexadecimal digits spell.
#[inline]
pub(super) fn with_hex<T>(text: &[u8], then: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let (pairs, []) = text.as_chunks() else {
        return None;
    };
    // Digests of up to 512 bits take no allocation.
    let (mut short, mut long) = ([0; 64], vec![]);
    let bytes = short.get_mut(..pairs.len()).unwrap_or_else(|| {
        long.resize(pairs.len(), 0);
        &mut long
    });
    // Digits and letters come at random, so a branch on each would be mispredicted.
    let value = |digit: u8| (digit & 15) + 9 * (digit >> 6);
    for (byte, &[high, low]) in bytes.iter_mut().zip(pairs) {
        *byte = value(high) << 4 | value(low);
    }
    is_hex(text).then(|| then(bytes))
}

#[inline]
pub(super) fn is_hex(text: &[u8]) -> bool {
    let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 32).wrapping_sub(b'a') < 6);
    let is_even = text.len().is_multiple_of(2);
    (text.iter()).fold(is_even, |all, &byte| all & is_digit(byte))
}

fn without_pair<'a>(text: &'a [u8], open: &[u8], close: &[u8]) -> &'a [u8] {
    let inner = text.strip_prefix(open);
    (inner.and_then(|text| text.strip_suffix(close))).unwrap_or(text)
}
