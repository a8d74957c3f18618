//! An SVG chart of false-positive probability against memory.

use std::fmt::{self, Display};

use crate::quantity;

const LEFT: f64 = 80.0;
const RIGHT: f64 = 640.0;
const TOP: f64 = 50.0;
const BOTTOM: f64 = 400.0;

/// A colour and a dash pattern for each curve, so that curves which overlap both show.
const STYLES: [(&str, &str); 4] = [
    ("#0072b2", "none"),
    ("#d55e00", "none"),
    ("#009e73", "6 4"),
    ("#cc79a7", "2 3"),
];

#[derive(Clone, Copy)]
pub struct Point {
    pub bytes: u64,
    pub fpp: f64,
}

pub struct Curve {
    pub name: String,
    pub points: Vec<Point>,
    pub planned: Option<Point>,
}

/// It displays as a whole SVG document.
pub struct Plot {
    pub capacity: u64,
    pub max_bytes: u64,
    pub curves: Vec<Curve>,
}

impl Plot {
    /// How many powers of ten the rates span, down from 1.
    fn decades(&self) -> u32 {
        let points = self.curves.iter().flat_map(|curve| &curve.points);
        let lowest = points.map(|point| point.fpp).fold(0.1, f64::min);
        -lowest.max(f64::MIN_POSITIVE).log10().floor() as u32
    }

    fn x(&self, bytes: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * bytes / self.max_bytes as f64
    }

    fn y(&self, fpp: f64) -> f64 {
        (TOP - (BOTTOM - TOP) * fpp.log10() / f64::from(self.decades())).min(BOTTOM)
    }

    fn memory_axis(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = self.max_bytes.div_ceil(4).ilog2() / 10;
        let unit = 1u64 << (10 * power);
        let unit_name = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
        let span = self.max_bytes / unit;
        let mut steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
        let step = steps
            .find(|&step| span <= 8 * step as u64)
            .expect("steps grow without end");
        for tick in (0..=span).step_by(step) {
            let x = self.x((tick * unit) as f64);
            writeln!(f, r##"<path d="M{x:.1} {TOP}V{BOTTOM}" stroke="#ddd"/>"##)?;
            label(f, x, BOTTOM + 20.0, "middle", tick)?;
        }
        let title = format_args!("Memory ({unit_name})");
        label(f, LEFT.midpoint(RIGHT), BOTTOM + 44.0, "middle", title)
    }

    fn rate_axis(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decades = self.decades();
        for decade in (0..=decades).step_by(decades.div_ceil(12) as usize) {
            let fpp = 0.1f64.powf(decade.into());
            let y = self.y(fpp);
            writeln!(f, r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd"/>"##)?;
            label(f, LEFT - 8.0, y + 4.0, "end", quantity::rate(fpp))?;
        }
        writeln!(f, r#"<g transform="rotate(-90)">"#)?;
        label(
            f,
            -TOP.midpoint(BOTTOM),
            20.0,
            "middle",
            "False-positive probability",
        )?;
        writeln!(f, "</g>")
    }

    fn curve(&self, f: &mut fmt::Formatter<'_>, index: usize, curve: &Curve) -> fmt::Result {
        let (colour, dashes) = STYLES[index % STYLES.len()];
        let pen = format!(
            r#"fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}""#
        );
        let place = |point: &Point| (self.x(point.bytes as f64), self.y(point.fpp));

        write!(f, r#"<polyline {pen} points=""#)?;
        for (x, y) in curve.points.iter().map(place) {
            write!(f, "{x:.1},{y:.1} ")?;
        }
        writeln!(f, r#""/>"#)?;
        if let Some((x, y)) = curve
            .planned
            .as_ref()
            .map(place)
            .filter(|&(x, _)| x <= RIGHT)
        {
            writeln!(
                f,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}"/>"#
            )?;
        }

        let y = TOP + 12.0 + 44.0 * index as f64;
        writeln!(f, r#"<path {pen} d="M{} {y}h24"/>"#, RIGHT + 14.0)?;
        label(f, RIGHT + 44.0, y + 4.0, "start", &curve.name)?;
        curve.planned.map_or(Ok(()), |Point { bytes, fpp }| {
            let plan = format_args!("{}, {}", quantity::size(bytes), quantity::rate(fpp));
            label(f, RIGHT + 44.0, y + 20.0, "start", plan)
        })
    }
}

impl Display for Plot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="860" height="460" viewBox="0 0 860 460" font-family="sans-serif" font-size="13">"#
        )?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        let keys = quantity::count(self.capacity);
        let title = format_args!("FPP against memory for {keys} keys (dots mark the plan)");
        label(f, LEFT.midpoint(RIGHT), TOP - 20.0, "middle", title)?;
        self.memory_axis(f)?;
        self.rate_axis(f)?;
        for (index, curve) in self.curves.iter().enumerate() {
            self.curve(f, index, curve)?;
        }
        writeln!(f, "</svg>")
    }
}

/// `text` is not escaped: it is only ever numbers and this program's own words.
fn label(
    f: &mut fmt::Formatter<'_>,
    x: f64,
    y: f64,
    anchor: &str,
    text: impl Display,
) -> fmt::Result {
    writeln!(
        f,
        r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#
    )
}
