//! What a plot is made of, and its axes.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

use crate::stats::Estimate;

#[derive(Clone, Copy)]
pub enum Scale {
    Linear,
    Log,
}

/// One with no title has no ticks.
pub struct Axis(pub &'static str, pub Scale);

pub struct Point {
    pub x: f64,
    /// Its range is drawn as a bar.
    pub y: Estimate,
    pub hollow: bool,
}

pub struct Series {
    pub name: String,
    pub colour: u32,
    /// A peer's marks are squares, and ours are circles.
    pub is_peer: bool,
    /// They are joined in this order.
    pub points: Vec<Point>,
}

pub struct Panel {
    pub title: String,
    /// At least one, and none empty, by the time it is drawn.
    pub series: Vec<Series>,
}

pub struct Chart {
    /// The file's name, without directory or extension.
    pub file: &'static str,
    pub title: String,
    pub note: String,
    /// Whether it shows the lowest FPP that x bits allow.
    pub has_bound: bool,
    pub x: Axis,
    pub y: Axis,
    /// Side by side.
    pub panels: Vec<Panel>,
}

/// An axis with ticks of our own: plotters gives a narrow log axis none.
#[derive(Clone)]
pub struct Ruler {
    scale: Scale,
    range: Range<f64>,
}

impl Ruler {
    pub fn around(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let widen = |(least, most): (f64, f64), value: f64| (least.min(value), most.max(value));
        let (least, most) = values.fold((f64::MAX, 0.0), widen);
        let margin = (most / least).powf(0.03).max(1.15);
        let range = match scale {
            Scale::Linear => least - 0.5..most + 0.5,
            Scale::Log => least / margin..most * margin,
        };
        Self { scale, range }
    }

    fn ticks(&self) -> Vec<f64> {
        let Range { start, end } = self.range;
        let decades = |steps: &[f64]| -> Vec<f64> {
            (-15..15)
                .flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power)))
                .collect()
        };
        let mut ticks = match self.scale {
            Scale::Linear => {
                let step = decades(&[1.0, 2.0, 4.0])
                    .into_iter()
                    .find(|&step| step >= 1.0 && (end - start) / step <= 10.0);
                (0..=64)
                    .map(|index| f64::from(index) * step.unwrap_or(end))
                    .collect()
            }
            Scale::Log if end / start > 500.0 => decades(&[1.0]),
            Scale::Log if end / start > 4.0 => decades(&[1.0, 2.0, 5.0]),
            Scale::Log => decades(&[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]),
        };
        ticks.retain(|tick| self.range.contains(tick));
        ticks
    }

    pub fn label(&self, tick: f64) -> String {
        // Narrowing drops the rounding error of a product such as 3 x 0.1.
        let short = tick as f32;
        match self.scale {
            Scale::Log if self.range.start < 1e-3 || self.range.end > 1e4 => format!("{short:e}"),
            _ => short.to_string(),
        }
    }
}

impl Ranged for Ruler {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let Range { start, end } = self.range;
        let fraction = match self.scale {
            Scale::Log => (value / start).ln() / (end / start).ln(),
            Scale::Linear => (value - start) / (end - start),
        };
        first + (f64::from(last - first) * fraction).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            vec![]
        } else {
            self.ticks()
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}
