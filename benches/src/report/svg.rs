//! Draws a [`Chart`] with plotters. Text is left to the viewer's fonts.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::{Shift, cartesian::Cartesian2d};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::{Chart, Mark, Marker, Scale, Series};

const SIZE: (u32, u32) = (1000, 500);
/// The legend has the rest of the width to itself, so it never hides data.
const PLOT_WIDTH: u32 = 740;
const FONT: &str = "sans-serif";
/// Model curves go no further than this under the lowest measurement.
const LINE_OVERHANG: f64 = 10.0;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);

/// An axis with ticks of our own: plotters gives a narrow log axis none.
#[derive(Clone)]
struct Ruler {
    scale: Scale,
    range: Range<f64>,
}

impl Ruler {
    fn around(scale: &Scale, (least, most): (f64, f64)) -> Self {
        let range = match scale {
            Scale::Linear => 0.0..most * 1.06,
            Scale::Log | Scale::Doubling => {
                let margin = (most / least).powf(0.04).max(1.15);
                least / margin..most * margin
            }
            Scale::Categories(names) => -0.5..names.len() as f64 - 0.5,
        };
        Self {
            scale: scale.clone(),
            range,
        }
    }

    fn ticks(&self) -> Vec<f64> {
        let Range { start, end } = self.range;
        let decades = |steps: &[f64]| -> Vec<f64> {
            (-15..15)
                .flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power)))
                .collect()
        };
        let mut ticks = match &self.scale {
            Scale::Linear => {
                let step = decades(&[1.0, 2.0, 5.0])
                    .into_iter()
                    .find(|step| end / step <= 10.0);
                (0..=10)
                    .map(|index| f64::from(index) * step.unwrap_or(end))
                    .collect()
            }
            Scale::Log if end / start > 2000.0 => decades(&[1.0]),
            Scale::Log if end / start > 8.0 => decades(&[1.0, 2.0, 5.0]),
            Scale::Log => decades(&[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]),
            Scale::Doubling => (0..32).map(|power| 2_f64.powi(power)).collect(),
            Scale::Categories(names) => (0..names.len()).map(|index| index as f64).collect(),
        };
        ticks.retain(|tick| self.range.contains(tick));
        ticks
    }

    fn label(&self, tick: f64) -> String {
        // Narrowing drops the rounding error of a product such as 3 x 0.1.
        let short = tick as f32;
        match &self.scale {
            Scale::Categories(names) => names[tick as usize].clone(),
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
        let value = value.max(start).min(end);
        let fraction = match self.scale {
            Scale::Log | Scale::Doubling => (value / start).ln() / (end / start).ln(),
            _ => (value - start) / (end - start),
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

fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(least, most): (f64, f64), value: f64| (least.min(value), most.max(value));
    values
        .filter(|value| *value > 0.0)
        .fold((f64::MAX, 0.0), widen)
}

fn rulers(chart: &Chart) -> (Ruler, Ruler) {
    let points = || chart.series.iter().flat_map(|series| &series.points);
    let lines = || chart.series.iter().flat_map(|series| &series.line);
    let xs = points()
        .map(|point| point.0)
        .chain(lines().map(|point| point.0));
    let (least, most) = extent(points().flat_map(|point| match point.1 {
        Mark::Measured(y) => [y.low, y.high],
        Mark::UpperBound(y) => [y / 2.0, y],
    }));
    let line_ys = lines().map(|point| point.1.max(least / LINE_OVERHANG));
    let ys = line_ys.chain([least, most]);
    (
        Ruler::around(&chart.x.1, extent(xs)),
        Ruler::around(&chart.y.1, extent(ys)),
    )
}

pub fn draw(chart: &Chart) -> Result<String> {
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
    canvas.fill(&WHITE)?;
    canvas.draw_text(&chart.title, &(FONT, 21).into_text_style(&canvas), (12, 10))?;

    let (x, y) = rulers(chart);
    let mut axes = ChartBuilder::on(&canvas)
        .margin_top(44)
        .margin_left(10)
        .margin_right(SIZE.0 - PLOT_WIDTH)
        .x_label_area_size(52)
        .y_label_area_size(78)
        .build_cartesian_2d(x.clone(), y.clone())?;
    axes.configure_mesh()
        .bold_line_style(RGBColor(230, 230, 230))
        .label_style((FONT, 16))
        .axis_desc_style((FONT, 18))
        .x_desc(chart.x.0)
        .y_desc(chart.y.0)
        .x_label_formatter(&|tick| x.label(*tick))
        .y_label_formatter(&|tick| y.label(*tick))
        .draw()?;

    // Last to first, so that the first series ends up on top.
    for series in chart.series.iter().rev() {
        draw_series(&canvas, axes.as_coord_spec(), series)?;
    }
    draw_legend(&canvas, chart)?;
    canvas.present()?;
    drop(axes);
    drop(canvas);
    Ok(svg)
}

fn colour(series: &Series) -> RGBColor {
    let [_, red, green, blue] = series.colour.to_be_bytes();
    RGBColor(red, green, blue)
}

fn draw_series(canvas: &Canvas, axes: &Cartesian2d<Ruler, Ruler>, series: &Series) -> Result<()> {
    let at = |x: f64, y: f64| axes.translate(&(x, y));
    let visible = series
        .line
        .iter()
        .filter(|point| point.1 >= axes.get_y_range().start);
    draw_line(canvas, series, visible.map(|&(x, y)| at(x, y)).collect())?;
    for &(x, mark) in &series.points {
        match mark {
            Mark::Measured(y) => {
                canvas.draw(&PathElement::new(
                    [at(x, y.low), at(x, y.high)],
                    colour(series),
                ))?;
                draw_marker(canvas, series, at(x, y.value))?;
            }
            Mark::UpperBound(y) => draw_upper_bound(canvas, colour(series), at(x, y))?,
        }
    }
    Ok(())
}

fn draw_line(canvas: &Canvas, series: &Series, path: Vec<Pixel>) -> Result<()> {
    let style = colour(series).stroke_width(2);
    match (path.len(), series.dashed) {
        (0 | 1, _) => {}
        (_, true) => canvas.draw(&DashedPathElement::new(path, 6, 5, style))?,
        (_, false) => canvas.draw(&PathElement::new(path, style))?,
    }
    Ok(())
}

fn draw_marker(canvas: &Canvas, series: &Series, (x, y): Pixel) -> Result<()> {
    let fill = colour(series).filled();
    match series.marker {
        Marker::Circle => canvas.draw(&Circle::new((x, y), 4, fill)),
        Marker::Square => canvas.draw(&Rectangle::new([(x - 4, y - 4), (x + 4, y + 4)], fill)),
        Marker::Triangle => canvas.draw(&TriangleMarker::new((x, y), 6, fill)),
        Marker::Diamond => canvas.draw(&Polygon::new(
            [(x - 5, y), (x, y - 6), (x + 5, y), (x, y + 6)],
            fill,
        )),
        Marker::Cross => canvas.draw(&Cross::new((x, y), 4, fill.stroke_width(2))),
    }?;
    Ok(())
}

/// An arrow that points down from a bar.
fn draw_upper_bound(canvas: &Canvas, colour: RGBColor, (x, y): Pixel) -> Result<()> {
    let tip = (x, y + 12);
    let path = [
        (x - 5, y),
        (x + 5, y),
        (x, y),
        tip,
        (x - 4, y + 7),
        tip,
        (x + 4, y + 7),
    ];
    Ok(canvas.draw(&PathElement::new(path, colour))?)
}

fn draw_legend(canvas: &Canvas, chart: &Chart) -> Result<()> {
    let left = PLOT_WIDTH as i32 + 14;
    let style = (FONT, 16)
        .into_text_style(canvas)
        .pos(Pos::new(HPos::Left, VPos::Center));
    let mut rows = (56..).step_by(24);
    for (series, y) in chart.series.iter().zip(&mut rows) {
        if !series.line.is_empty() {
            draw_line(canvas, series, vec![(left, y), (left + 28, y)])?;
        }
        if !series.points.is_empty() {
            draw_marker(canvas, series, (left + 14, y))?;
        }
        canvas.draw_text(&series.name, &style, (left + 36, y))?;
    }
    let mut points = chart.series.iter().flat_map(|series| &series.points);
    if let (true, Some(y)) = (
        points.any(|point| matches!(point.1, Mark::UpperBound(_))),
        rows.next(),
    ) {
        draw_upper_bound(canvas, BLACK, (left + 14, y - 6))?;
        canvas.draw_text("no hits: upper bound", &style, (left + 36, y))?;
    }
    Ok(())
}
