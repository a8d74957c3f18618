//! `--ttl`

use std::time::Duration;

const UNITS: [(&[&str], u64); 5] = [
    (&["s", "sec", "second", "seconds"], 1),
    (&["m", "min", "minute", "minutes"], 60),
    (&["h", "hour", "hours"], 3600),
    (&["d", "day", "days"], 86_400),
    (&["w", "week", "weeks"], 7 * 86_400),
];

/// A whole number and a unit: `90s`, `24h` or `7 days`.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let seconds = || {
        let text = text.trim();
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        // A capital M is a month to some tools and a minute to others.
        let unit = Some(unit.trim())
            .filter(|&unit| unit != "M")?
            .to_ascii_lowercase();
        let (_, seconds) = UNITS.iter().find(|(names, _)| names.contains(&&*unit))?;
        number.parse::<u64>().ok()?.checked_mul(*seconds)
    };
    seconds()
        .map(Duration::from_secs)
        .ok_or("expected a whole number and one of the units s, m, h, d and w, such as 24h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_a_number_and_a_clear_unit() {
        for text in ["86400s", "1440m", "24h", "24H", " 24 hours ", "1d"] {
            assert_eq!(parse(text), Ok(Duration::from_secs(86_400)), "{text}");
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
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
