//! Text that people mean as a value, though no key type reads it so. No hash depends on this.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::ToString;

use super::{Decimal, Form, Key, KeySettings, KeySorts, KeyType, trim};

/// A float keeps any decimal number of this many digits.
const FLOAT_DIGITS: usize = 15;

/// How the key type spells the value that `text` stands for. That is `text` itself, unless it has
/// spaces around it, or is an integer as a spreadsheet writes it.
///
/// An error is the rest of a sentence that starts with `text`, and says why it stands for none.
#[inline]
pub fn plain_spelling(settings: KeySettings, text: &[u8]) -> Result<Cow<'_, [u8]>, &'static str> {
    if settings.accepts(text) {
        return Ok(text.into());
    }
    let text = trim(text);
    Err(match (settings.key_type, rewritten_integer(text)) {
        _ if settings.accepts(text) => return Ok(text.into()),
        (KeyType::Integer, Some((value, false))) => {
            return Ok(value.to_string().into_bytes().into());
        }
        (KeyType::Integer, Some(_)) => {
            "may have lost its last digits in a spreadsheet; export the column as text"
        }
        (KeyType::Integer, None) => "is not an integer, as this filter's keys are",
        (KeyType::Ip, _) => "is not an IP address, as this filter's keys are",
        (KeyType::Uuid, _) => "is not a UUID, as this filter's keys are",
        _ => "is not an even number of hexadecimal digits, as this filter's keys are",
    })
}

impl KeySorts {
    /// Those to ask with for one key. Text that spells no value equals none, so any filter of
    /// single keys can answer for it.
    pub fn to_ask_for(key: &(impl Key + ?Sized)) -> Self {
        match key.form() {
            Form::Bytes(text) if !spells_a_value(text) => Self::BYTES,
            _ => key.sorts(),
        }
    }
}

/// Whether a database could call `text` equal to a number, a date, a boolean, a UUID or an address.
fn spells_a_value(text: &[u8]) -> bool {
    let text = trim(text);
    // Parsing copies the text, so a long one is judged by its characters alone.
    let is_number = match text.len() {
        ..=1024 => str::from_utf8(text).is_ok_and(|text| text.parse::<Decimal>().is_ok()),
        _ => text.iter().all(|byte| b"0123456789+-.eE".contains(byte)),
    };
    is_number
        || matches!(text, [b'0'..=b'9', _, _, _, b'-', b'0'..=b'9', ..])
        || text.eq_ignore_ascii_case(b"true")
        || text.eq_ignore_ascii_case(b"false")
        || KeySettings::parse_uuid(text).is_some()
        || KeySettings::parse_ip(text).is_some()
}

/// A whole number as spreadsheets and data frames rewrite it, such as `1001.0`, `1001,00` or
/// `1.23457E+15`, and whether the one that was typed may have had other last digits.
pub fn rewritten_integer(text: &[u8]) -> Option<(i128, bool)> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    if !matches!(text, [b'0'..=b'9' | b'-' | b'+', .., b'0'..=b'9']) {
        return None;
    }
    let text = str::from_utf8(text).ok()?;
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        // Java writes no sign. With no point either, "12e4" is more likely hexadecimal.
        Some((mantissa, exponent)) if mantissa.contains('.') => (mantissa, Some(exponent)),
        Some((mantissa, exponent)) => (mantissa, Some(exponent.strip_prefix('+')?)),
        None => (text, None),
    };
    let (whole, fraction) = match mantissa.split_once(['.', ',']) {
        Some((whole, fraction)) => is_digits(fraction).then_some((whole, fraction))?,
        None => exponent.map(|_| (mantissa, ""))?,
    };
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    // "1.000" and "1,000" are one in some countries and a thousand in others.
    let may_be_thousands = exponent.is_none() && digits.len() <= 3 && fraction.len() == 3;
    if !is_digits(digits) || may_be_thousands {
        return None;
    }

    let shift = usize::from(exponent.map_or(Ok(0), str::parse::<u8>).ok()?);
    let (kept, dropped) = fraction.split_at(shift.min(fraction.len()));
    let value = format!("{whole}{kept:0<shift$}").parse().ok()?;
    let may_be_rounded = kept.len() < shift || digits.len() + shift > FLOAT_DIGITS;
    (dropped.bytes().all(|b| b == b'0')).then_some((value, may_be_rounded))
}
