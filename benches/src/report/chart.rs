//! What a plot shows. [`svg`](super::svg) draws it.

use crate::contenders::{self, Role};
use crate::stats::Estimate;

#[derive(Clone)]
pub enum Scale {
    /// From zero.
    Linear,
    Log,
    /// Logarithmic, with a tick at each power of two.
    Doubling,
    /// Named places at 0, 1, 2 and so on.
    Categories(Vec<String>),
}

pub struct Axis(pub &'static str, pub Scale);

#[derive(Clone, Copy)]
pub enum Mark {
    /// A value with its interval.
    Measured(Estimate),
    /// The value is somewhere under this.
    UpperBound(f64),
}

/// Shapes repeat what the colours say, for readers who can't tell two of them apart.
#[derive(Clone, Copy)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Cross,
}

pub const MARKERS: [Marker; 5] = [
    Marker::Circle,
    Marker::Square,
    Marker::Triangle,
    Marker::Diamond,
    Marker::Cross,
];

pub struct Series {
    pub name: String,
    pub colour: u32,
    pub marker: Marker,
    pub dashed: bool,
    pub points: Vec<(f64, Mark)>,
    pub line: Vec<(f64, f64)>,
}

impl Series {
    /// Points in the contender's own colour and shape.
    pub fn of(id: &str, points: impl IntoIterator<Item = (f64, Mark)>) -> Self {
        let points = points.into_iter().collect();
        let mut series = Self {
            points,
            dashed: false,
            ..Self::reference(id, [])
        };
        if let Some((index, known)) = contenders::ALL
            .iter()
            .enumerate()
            .find(|(_, each)| each.id == id)
        {
            series.name = known.name.into();
            series.colour = known.colour;
            series.marker = MARKERS[index % MARKERS.len()];
            series.dashed = known.role == Role::Floor;
        }
        series
    }

    /// A dashed black line to compare with.
    pub fn reference(name: &str, line: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let line = line.into_iter().collect();
        Self {
            name: name.into(),
            colour: 0,
            marker: Marker::Circle,
            dashed: true,
            points: vec![],
            line,
        }
    }

    /// With a line through the measured points.
    pub fn joined(mut self) -> Self {
        let measured = |&(x, mark): &(f64, Mark)| match mark {
            Mark::Measured(y) => Some((x, y.value)),
            Mark::UpperBound(_) => None,
        };
        self.line = self.points.iter().filter_map(measured).collect();
        self
    }

    pub fn is_empty(&self) -> bool {
        self.points.is_empty() && self.line.is_empty()
    }
}

pub struct Chart {
    /// The file's name, without directory or extension.
    pub file: String,
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}
