//! Draws a line chart with plotters. Each line is named at its end, and text is left to the viewer's fonts.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::stats::Estimate;

const SIZE: (u32, u32) = (540, 400);
/// The names of the lines have the rest of the width.
const PLOT_WIDTH: i32 = 385;
const NAME_HEIGHT: i32 = 18;
const FONT: &str = "sans-serif";
const GRID: RGBColor = RGBColor(0xe6, 0xe6, 0xe6);

/// Recolours the paper, the ink and the grid for a reader in dark mode, in a page or as an image.
const DARK_MODE: &str = r##"<style>@media (prefers-color-scheme: dark) {
[fill="#FFFFFF"] { fill: #0d1117 } [stroke="#E6E6E6"] { stroke: #2a3038 }
[fill="#000000"] { fill: #e6edf3 } [stroke="#000000"] { stroke: #8b949e }
}</style></svg>"##;

#[derive(Clone, Copy)]
pub enum Scale {
    /// For bits per key.
    Linear,
    Log,
}

pub struct Axis(pub &'static str, pub Scale);

pub struct Series {
    pub name: String,
    pub colour: u32,
    pub dashed: bool,
    /// From left to right. An estimate's range is drawn as a bar.
    pub points: Vec<(f64, Estimate)>,
}

pub struct Chart {
    /// The file's name, without directory or extension.
    pub file: &'static str,
    pub title: String,
    pub note: String,
    pub x: Axis,
    pub y: Axis,
    /// At least one, and none empty, by the time it is drawn.
    pub series: Vec<Series>,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);

/// An axis with ticks of our own: plotters gives a narrow log axis none.
#[derive(Clone)]
struct Ruler {
    scale: Scale,
    range: Range<f64>,
}

impl Ruler {
    fn around(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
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

    fn label(&self, tick: f64) -> String {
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

pub fn draw(chart: &Chart) -> Result<String> {
    let mut svg = String::new();
    paint(
        &SVGBackend::with_string(&mut svg, SIZE).into_drawing_area(),
        chart,
    )?;
    Ok(svg.replace("</svg>", DARK_MODE))
}

fn paint(canvas: &Canvas, chart: &Chart) -> Result<()> {
    canvas.fill(&WHITE)?;
    let bold = (FONT, 22, FontStyle::Bold).into_text_style(canvas);
    canvas.draw_text(&chart.title, &bold, (10, 8))?;
    canvas.draw_text(&chart.note, &(FONT, 17).into_text_style(canvas), (10, 33))?;

    let points = || chart.series.iter().flat_map(|series| &series.points);
    let x = Ruler::around(chart.x.1, points().map(|point| point.0));
    let y = Ruler::around(chart.y.1, points().flat_map(|(_, y)| [y.low, y.high]));
    let mut axes = ChartBuilder::on(canvas)
        .margin_top(60)
        .margin_left(8)
        .margin_bottom(4)
        .margin_right(SIZE.0 as i32 - PLOT_WIDTH)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(x.clone(), y.clone())?;
    axes.configure_mesh()
        .bold_line_style(GRID)
        .label_style((FONT, 17))
        .axis_desc_style((FONT, 18))
        .x_desc(chart.x.0)
        .y_desc(chart.y.0)
        .x_label_formatter(&|tick| x.label(*tick))
        .y_label_formatter(&|tick| y.label(*tick))
        .draw()?;

    // Last to first, so that the first series ends up on top.
    let mut ends = Vec::new();
    for series in chart.series.iter().rev() {
        let at = |x, y| axes.backend_coord(&(x, y));
        let (colour, mut path) = (colour(series), Vec::new());
        for &(x, y) in &series.points {
            canvas.draw(&PathElement::new([at(x, y.low), at(x, y.high)], colour))?;
            canvas.draw(&Circle::new(at(x, y.value), 3, colour.filled()))?;
            path.push(at(x, y.value));
        }
        ends.extend(path.last().map(|&end| (end, series)));
        match series.dashed {
            true => canvas.draw(&DashedPathElement::new(path, 6, 4, colour.stroke_width(2)))?,
            false => canvas.draw(&PathElement::new(path, colour.stroke_width(2)))?,
        }
    }
    name_lines(canvas, ends)?;
    Ok(canvas.present()?)
}

fn colour(series: &Series) -> RGBColor {
    let [_, red, green, blue] = series.colour.to_be_bytes();
    RGBColor(red, green, blue)
}

/// Each name goes level with its line's end, or as near as the other names allow.
fn name_lines(canvas: &Canvas, mut ends: Vec<(Pixel, &Series)>) -> Result<()> {
    ends.sort_by_key(|&((_, y), _)| y);
    let mut rows: Vec<_> = ends.iter().map(|&((_, y), _)| y).collect();
    while let Some(upper) = rows
        .windows(2)
        .position(|pair| pair[1] - pair[0] < NAME_HEIGHT)
    {
        rows[upper] -= 1;
        rows[upper + 1] += 1;
    }
    for ((end, series), row) in ends.into_iter().zip(rows) {
        let colour = colour(series);
        let leader = [end, (PLOT_WIDTH, end.1), (PLOT_WIDTH + 14, row)];
        canvas.draw(&PathElement::new(leader, colour.mix(0.35)))?;
        let style = (FONT, 17).into_text_style(canvas).color(&colour);
        canvas.draw_text(
            &series.name,
            &style.pos(Pos::new(HPos::Left, VPos::Center)),
            (PLOT_WIDTH + 17, row),
        )?;
    }
    Ok(())
}
