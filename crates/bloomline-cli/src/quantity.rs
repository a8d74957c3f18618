//! Counts, sizes, rates and times, read as people type them and written as people read them.

use std::time::Duration;

/// A number of keys: `10M`, `2.5k`, `1e7`, `10_000_000` or `10,000,000`.
pub fn parse_count(text: &str) -> Result<u64, String> {
    let count = || {
        let (number, suffix) = split_suffix(text);
        let unit = match suffix.as_str() {
            // "10.000" is ten to some people and ten thousand to others.
            "" if number.contains('.') && !number.contains(['e', 'E']) => return None,
            "" => 1,
            "b" | "bn" => 1_000_000_000,
            prefix => 1000u128.pow(prefix_power(prefix)?),
        };
        let (numerator, denominator) = scale(number, unit)?;
        (numerator % denominator == 0).then(|| positive(numerator / denominator))?
    };
    count().ok_or_else(|| {
        "expected a whole number from 1 to 2^64 - 1, such as 10M, 1e7 or 10_000_000".into()
    })
}

/// A number of bytes. `MB` is decimal; `MiB` and a bare `M` are binary, as in `dd`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = || {
        let (number, suffix) = split_suffix(text);
        let unit = match suffix.split_at_checked(1) {
            None | Some(("b", "" | "ytes")) => 1,
            Some((prefix, "b")) => 1000u128.pow(prefix_power(prefix)?),
            Some((prefix, "" | "i" | "ib")) => 1024u128.pow(prefix_power(prefix)?),
            Some(_) => return None,
        };
        let (numerator, denominator) = scale(number, unit)?;
        positive(numerator / denominator)
    };
    size().ok_or_else(|| "expected from 1 to 2^64 - 1 bytes, such as 4096, 64MiB or 1.5GB".into())
}

/// A probability: `0.01`, `1e-2` or `1%`.
pub fn parse_rate(text: &str) -> Result<f64, String> {
    let rate = match text.trim().strip_suffix('%').map(str::trim_end) {
        // Moving the exponent, unlike dividing, gives exactly the value of the other spellings.
        Some(percent) => split_exponent(percent)
            .and_then(|(digits, power)| format!("{digits}e{}", power - 2).parse().ok()),
        None => text.trim().parse().ok(),
    };
    rate.filter(|&rate| 0.0 < rate && rate < 1.0)
        .ok_or_else(|| "expected a rate above 0 and below 1, such as 0.01, 1e-2 or 1%".into())
}

/// A whole number and a unit: `90s`, `24h` or `7 days`.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    const UNITS: [(&[&str], u64); 5] = [
        (&["s", "sec", "second", "seconds"], 1),
        (&["m", "min", "minute", "minutes"], 60),
        (&["h", "hour", "hours"], 3600),
        (&["d", "day", "days"], 86_400),
        (&["w", "week", "weeks"], 7 * 86_400),
    ];

    let seconds = || {
        let (number, unit) = split_suffix(text);
        let (_, seconds) = UNITS.iter().find(|(names, _)| names.contains(&&*unit))?;
        number.parse::<u64>().ok()?.checked_mul(*seconds)
    };
    // A capital M is a month to some tools and a minute to others.
    seconds()
        .filter(|_| !text.trim_end().ends_with('M'))
        .map(Duration::from_secs)
        .ok_or("expected a whole number and one of the units s, m, h, d and w, such as 24h")
}

/// A time above 0.
pub fn parse_window(text: &str) -> Result<Duration, &'static str> {
    let window = Some(parse_duration(text)?).filter(|window| !window.is_zero());
    window.ok_or("expected a time above 0")
}

/// In the largest unit of which it is a whole number, or else in seconds.
pub fn duration(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    let mut units = [("d", 86_400.0), ("h", 3600.0), ("m", 60.0)].into_iter();
    let (name, size) = (units.find(|(_, size)| seconds % size == 0.0)).unwrap_or(("s", 1.0));
    format!("{}{name}", seconds / size)
}

fn split_suffix(text: &str) -> (&str, String) {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    (number.trim_end(), text[number.len()..].to_ascii_lowercase())
}

fn split_exponent(number: &str) -> Option<(&str, i32)> {
    match number.split_once(['e', 'E']) {
        Some((digits, power)) => Some((digits, power.parse::<i16>().ok()?.into())),
        None => Some((number, 0)),
    }
}

fn prefix_power(prefix: &str) -> Option<u32> {
    let mut prefixes = ["k", "m", "g", "t", "p"].into_iter().zip(1..);
    prefixes.find_map(|(name, power)| (name == prefix).then_some(power))
}

fn positive(number: u128) -> Option<u64> {
    u64::try_from(number).ok().filter(|&number| number > 0)
}

/// `number * unit` as an exact fraction: a float would round counts above 2^53.
fn scale(number: &str, unit: u128) -> Option<(u128, u128)> {
    let number = number.replace('_', "");
    let (digits, power) = split_exponent(&number)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split([',', ' ']).collect();
    // Anything but groups of three, as in "1,5M", would be a decimal comma.
    if groups[1..].iter().any(|group| group.len() != 3) {
        return None;
    }
    let digits: u128 = (groups.concat() + fraction).parse().ok()?;
    let power = power - i32::try_from(fraction.len()).ok()?;
    let ten_to = |power: i32| 10u128.checked_pow(power.max(0).unsigned_abs());
    let numerator = digits.checked_mul(unit)?.checked_mul(ten_to(power)?)?;
    Some((numerator, ten_to(-power)?))
}

/// `1234567` as `1,234,567`.
pub fn count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// `1234567` as `1.18 MiB`.
pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

/// Three significant digits: a percentage above 1e-5, and a power of ten from there down.
pub fn rate(rate: f64) -> String {
    if three_digits(rate) > 1e-5 || rate == 0.0 {
        format!("{}%", three_digits(rate * 100.0))
    } else {
        format!("{:e}", three_digits(rate))
    }
}

pub fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_as_typed() {
        for text in [
            "10M",
            "10m",
            "10 M",
            "1e7",
            "1E+7",
            "0.01B",
            "10_000_000",
            "10,000,000",
        ] {
            assert_eq!(parse_count(text), Ok(10_000_000), "{text}");
        }
        assert_eq!(parse_count("2.5k"), Ok(2500));
        assert_eq!(parse_count("18446744073709551615"), Ok(u64::MAX));
    }

    #[test]
    fn doubtful_counts_are_refused() {
        for text in [
            "", "0", "-1", "0.01", "10.000", "1,5M", "1e-2", "1e20", "1e9999", "1x", "é",
        ] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_tell_decimal_from_binary() {
        assert_eq!(parse_size("4096"), Ok(4096));
        assert_eq!(parse_size("1.5GB"), Ok(1_500_000_000));
        assert_eq!(parse_size("64 MiB"), Ok(64 << 20));
        assert_eq!(parse_size("64m"), Ok(64 << 20));
        assert!(parse_size("64 Mbit").is_err());
    }

    #[test]
    fn every_spelling_of_a_rate_is_the_same_number() {
        for text in ["0.0007", "7e-4", "0.07%", "0.07 %", "7e-2%"] {
            assert_eq!(parse_rate(text), Ok(0.0007), "{text}");
        }
        for text in ["0", "1", "2", "100%", "-0.1", "NaN", "inf", "0,01"] {
            assert!(parse_rate(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_needs_a_number_and_a_clear_unit() {
        for text in ["86400s", "1440m", "24h", "24H", " 24 hours ", "1d"] {
            assert_eq!(
                parse_duration(text),
                Ok(Duration::from_secs(86_400)),
                "{text}"
            );
        }
        for text in [
            "",
            "24",
            "h",
            "-1h",
            "1.5h",
            "1M",
            "5ms",
            "9999999999999999999w",
        ] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn rates_show_three_digits() {
        assert_eq!(rate(0.009_876), "0.988%");
        assert_eq!(rate(1.234e-7), "1.23e-7");
    }
}
