//! Draws a chart with plotters. Text is left to the viewer's fonts.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::{Chart, Panel, Ruler, Series};

const FONT: &str = "sans-serif";
const LINE: i32 = 17;
const TEXT: (&str, i32) = (FONT, LINE);
const GRID: RGBColor = RGBColor(0xe6, 0xe6, 0xe6);
const GREY: RGBColor = RGBColor(0x80, 0x80, 0x80);
const BOUND: &str = "the bound";
/// The width of the leaders between lines and their names.
const LEADER: i32 = 17;

/// Recolours the paper, the ink and the grid for a reader in dark mode, in a page or as an image.
const DARK_MODE: &str = r##"<style>@media (prefers-color-scheme: dark) {
[fill="#FFFFFF"] { fill: #0d1117 } [stroke="#E6E6E6"] { stroke: #2a3038 }
[fill="#000000"] { fill: #e6edf3 } [stroke="#000000"] { stroke: #8b949e }
}</style></svg>"##;

type Pixel = (i32, i32);
type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub fn draw(chart: &Chart) -> Result<String> {
    let series = chart.panels.iter().flat_map(|panel| &panel.series);
    let names = series.map(|series| &*series.name).chain([BOUND]);
    let margin = LEADER + names.map(width_of).max().unwrap_or(0);
    let size = if chart.y.0.is_empty() {
        (300, 300)
    } else {
        (410, 370)
    };
    let panel_width = size.0 + margin;
    let note = Vec::from_iter(chart.note.lines());
    let widths = note.iter().map(|line| width_of(line));
    let width = widths.fold(panel_width * chart.panels.len() as i32, i32::max);
    let top = 38 + LINE * note.len() as i32;

    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (width as u32, (top + size.1) as u32))
        .into_drawing_area();
    canvas.fill(&WHITE)?;
    canvas.draw_text(
        &chart.title,
        &(FONT, 22, FontStyle::Bold).into_text_style(&canvas),
        (10, 8),
    )?;
    for (row, line) in (0..).zip(&note) {
        canvas.draw_text(line, &TEXT.into_text_style(&canvas), (10, 34 + row * LINE))?;
    }
    for (column, panel) in (0..).zip(&chart.panels) {
        let area = canvas.clone().shrink((column * panel_width, top), size);
        paint(&canvas, &area, chart, panel)?;
    }
    canvas.present()?;
    drop(canvas);
    Ok(svg.replace("</svg>", DARK_MODE))
}

/// Draws a panel's axes in `area`, and the rest in the pixels of the whole `canvas`.
fn paint(canvas: &Canvas, area: &Canvas, chart: &Chart, panel: &Panel) -> Result<()> {
    let points = || panel.series.iter().flat_map(|series| &series.points);
    let x = Ruler::around(chart.x.1, points().map(|point| point.x));
    let y = Ruler::around(
        chart.y.1,
        points().flat_map(|point| [point.y.low, point.y.high]),
    );
    let bold = (FONT, 18, FontStyle::Bold).into_text_style(area);
    if !panel.title.is_empty() {
        area.draw_text(&panel.title, &bold, (12, 12))?;
    }
    let mut axes = ChartBuilder::on(area)
        .margin_top(if panel.title.is_empty() { 12 } else { 34 })
        .margin_left(8)
        .margin_bottom(4)
        .x_label_area_size(44)
        .y_label_area_size(if chart.y.0.is_empty() { 0 } else { 60 })
        .build_cartesian_2d(x.clone(), y.clone())?;
    let mut mesh = axes.configure_mesh();
    if chart.y.0.is_empty() {
        mesh.disable_y_mesh();
    }
    mesh.bold_line_style(GRID)
        .label_style(TEXT)
        .axis_desc_style((FONT, 18))
        .x_desc(chart.x.0)
        .y_desc(chart.y.0)
        .x_label_formatter(&|tick| x.label(*tick))
        .y_label_formatter(&|tick| y.label(*tick))
        .draw()?;

    let (xs, ys) = (x.range(), y.range());
    let at = |x, y| axes.backend_coord(&(x, y));
    let (first, last) = (xs.start.max(-ys.end.log2()), xs.end.min(-ys.start.log2()));
    let mut named = Vec::new();
    if chart.has_bound && first < last {
        let path = [first, last].map(|bits| at(bits, (-bits).exp2()));
        canvas.draw(&DashedPathElement::new(path, 3, 4, GREY.stroke_width(2)))?;
        named.push(Named(BOUND, GREY, path.into()));
    }
    // Last to first, so that the first series ends up on top.
    for series in panel.series.iter().rev() {
        named.push(draw_series(canvas, series, at)?);
    }
    name_lines(canvas, at(xs.end, ys.end), at(xs.end, ys.start).1, named)
}

/// The name, colour and path of something that has been drawn.
struct Named<'a>(&'a str, RGBColor, Vec<Pixel>);

fn draw_series<'a>(
    canvas: &Canvas,
    series: &'a Series,
    at: impl Fn(f64, f64) -> Pixel,
) -> Result<Named<'a>> {
    let [_, red, green, blue] = series.colour.to_be_bytes();
    let colour = RGBColor(red, green, blue);
    let path = Vec::from_iter(series.points.iter().map(|point| at(point.x, point.y.value)));
    let pen = colour.stroke_width(2);
    canvas.draw(&PathElement::new(path.clone(), pen))?;
    for (point, &(x, y)) in series.points.iter().zip(&path) {
        let bar = [point.y.low, point.y.high].map(|y| at(point.x, y));
        canvas.draw(&PathElement::new(bar, colour))?;
        for style in [if point.hollow { WHITE } else { colour }.filled(), pen] {
            match series.is_peer {
                true => canvas.draw(&Rectangle::new([(x - 3, y - 3), (x + 3, y + 3)], style))?,
                false => canvas.draw(&Circle::new((x, y), 3, style))?,
            }
        }
    }
    Ok(Named(&series.name, colour, path))
}

/// Each name goes level with its line's end, or as near as the other names and the frame allow.
fn name_lines(
    canvas: &Canvas,
    (right, top): Pixel,
    bottom: i32,
    mut all: Vec<Named>,
) -> Result<()> {
    let end = |line: &Named| line.2[line.2.len() - 1];
    all.sort_by_key(|line| end(line).1);
    let mut rows = Vec::from_iter(all.iter().map(|line| end(line).1));
    spread(&mut rows, top, bottom - LINE / 2);
    for (line @ Named(name, colour, _), row) in all.iter().zip(rows) {
        let leader = [end(line), (right, end(line).1), (right + LEADER - 3, row)];
        canvas.draw(&PathElement::new(leader, colour.mix(0.3)))?;
        let style = TEXT.into_text_style(canvas).color(colour);
        let style = style.pos(Pos::new(HPos::Left, VPos::Center));
        canvas.draw_text(name, &style, (right + LEADER, row))?;
    }
    Ok(())
}

/// The reader's font is unknown, so this is a little more than DejaVu Sans or Verdana take.
fn width_of(text: &str) -> i32 {
    text.chars().count() as i32 * 33 / 4 + 2
}

/// Moves rising rows a line apart, and keeps them from `top` to `bottom` if they fit there.
fn spread(rows: &mut [i32], top: i32, bottom: i32) {
    while let Some(upper) = rows.windows(2).position(|pair| pair[1] - pair[0] < LINE) {
        rows[upper] -= 1;
        rows[upper + 1] += 1;
    }
    let count = rows.len() as i32;
    for (index, row) in (0..).zip(rows) {
        let lowest = bottom - (count - 1 - index) * LINE;
        *row = (*row).min(lowest).max(top + index * LINE);
    }
}

#[test]
fn rows_at_an_edge_move_inwards() {
    let mut rows = [0, 0, 200, 200, 200];
    spread(&mut rows, 0, 200);
    assert_eq!(rows, [0, LINE, 200 - 2 * LINE, 200 - LINE, 200]);
}
