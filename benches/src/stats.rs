//! Medians, spreads and confidence intervals.

/// A figure and the range around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The lower end of the range.
    pub low: f64,
    /// The figure.
    pub value: f64,
    /// The upper end.
    pub high: f64,
}

impl Estimate {
    /// The median and quartiles of at least one sample.
    pub fn quartiles(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let at = |fraction: f64| {
            let rank = fraction * (sorted.len() - 1) as f64;
            let (under, over) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
            under + (over - under) * rank.fract()
        };
        Self {
            low: at(0.25),
            value: at(0.5),
            high: at(0.75),
        }
    }

    /// A proportion with its 95% Wilson interval.
    pub fn proportion(hits: u64, trials: u64) -> Self {
        const Z: f64 = 1.96;
        let (hits, trials) = (hits as f64, trials as f64);
        let centre = hits + Z * Z / 2.0;
        let margin = Z * (hits * (1.0 - hits / trials) + Z * Z / 4.0).sqrt();
        let bound = |edge: f64| (edge / (trials + Z * Z)).clamp(0.0, 1.0);
        Self {
            low: bound(centre - margin),
            value: hits / trials,
            high: bound(centre + margin),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate() {
        let expected = Estimate {
            low: 1.75,
            value: 2.5,
            high: 3.25,
        };
        assert_eq!(Estimate::quartiles([4.0, 1.0, 3.0, 2.0]), expected);
    }

    #[test]
    fn wilson_interval_matches_known_values() {
        let tenth = Estimate::proportion(10, 100);
        assert!((tenth.low - 0.0552).abs() < 1e-4 && (tenth.high - 0.1744).abs() < 1e-4);
        let none = Estimate::proportion(0, 1000);
        assert!(none.low < 1e-12 && (none.high - 0.003_827).abs() < 1e-6);
    }
}
