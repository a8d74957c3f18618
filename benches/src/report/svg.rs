//! Draws a chart with plotters. Text is left to the viewer's fonts.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::{Chart, Form, Panel, Ruler, Series};
use super::labels::{self, Area, LINE, Pixel, Sheet};

const FONT: &str = "sans-serif";
/// The size that [`labels`] measures.
const TEXT: (&str, i32) = (FONT, 17);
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

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub fn draw(chart: &Chart) -> Result<String> {
    let series = chart.panels.iter().flat_map(|panel| &panel.series);
    let names = series.map(|series| &*series.name).chain([BOUND]);
    let (size, margin) = match chart.form {
        Form::Lines { .. } => (
            (410, 370),
            LEADER + names.map(labels::width).max().unwrap_or(0),
        ),
        Form::Scatter { .. } => ((480, 490), 14),
    };
    let panel_width = size.0 + margin;
    let width = panel_width * chart.panels.len() as i32;
    let note = labels::wrap(&chart.note, width - 20);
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
    let vertical = match chart.form {
        Form::Scatter { bound } => Some(bound),
        Form::Lines { .. } => None,
    };
    let x = Ruler::around(chart.x.1, points().map(|point| point.x).chain(vertical));
    let y = Ruler::around(
        chart.y.1,
        points().flat_map(|point| [point.y.low, point.y.high]),
    );
    let bold = (FONT, 18, FontStyle::Bold).into_text_style(area);
    if !panel.title.is_empty() {
        area.draw_text(&panel.title, &bold, (68, 12))?;
    }
    let mut axes = ChartBuilder::on(area)
        .margin_top(if panel.title.is_empty() { 12 } else { 34 })
        .margin_left(8)
        .margin_bottom(4)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(x.clone(), y.clone())?;
    axes.configure_mesh()
        .bold_line_style(GRID)
        .label_style(TEXT)
        .axis_desc_style((FONT, 18))
        .x_desc(chart.x.0)
        .y_desc(chart.y.0)
        .x_label_formatter(&|tick| x.label(*tick))
        .y_label_formatter(&|tick| y.label(*tick))
        .draw()?;

    let (xs, ys) = (x.range(), y.range());
    let at = |x, y| axes.backend_coord(&(x, y));
    let bound = match chart.form {
        Form::Scatter { bound } => Some([(bound, ys.start), (bound, ys.end)]),
        Form::Lines { bound } => {
            let (first, last) = (xs.start.max(-ys.end.log2()), xs.end.min(-ys.start.log2()));
            (bound && first < last).then(|| [first, last].map(|bits| (bits, (-bits).exp2())))
        }
    };
    let mut named = Vec::new();
    if let Some(ends) = bound {
        let path = ends.map(|(x, y)| at(x, y));
        canvas.draw(&DashedPathElement::new(path, 3, 4, GREY.stroke_width(2)))?;
        named.push(Named(BOUND, GREY, path.into()));
    }
    // Last to first, so that the first series ends up on top.
    for series in panel.series.iter().rev() {
        named.push(draw_series(canvas, series, at)?);
    }
    let frame = Area(at(xs.start, ys.end), at(xs.end, ys.start));
    match chart.form {
        Form::Lines { .. } => name_lines(canvas, frame, named),
        Form::Scatter { .. } => name_marks(canvas, frame, named),
    }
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

fn write(
    canvas: &Canvas,
    Named(name, colour, _): &Named,
    leader: &[Pixel],
    anchor: HPos,
) -> Result<()> {
    canvas.draw(&PathElement::new(leader, colour.mix(0.5)))?;
    let style = TEXT.into_text_style(canvas).color(colour);
    let (x, y) = leader[leader.len() - 1];
    let x = if matches!(anchor, HPos::Left) {
        x + 2
    } else {
        x - 2
    };
    Ok(canvas.draw_text(name, &style.pos(Pos::new(anchor, VPos::Center)), (x, y))?)
}

/// Each name goes level with its line's end, or as near as the other names allow.
fn name_lines(
    canvas: &Canvas,
    Area((_, top), (right, bottom)): Area,
    mut lines: Vec<Named>,
) -> Result<()> {
    let end = |line: &Named| line.2[line.2.len() - 1];
    lines.sort_by_key(|line| end(line).1);
    let mut rows = Vec::from_iter(lines.iter().map(|line| end(line).1));
    labels::spread(&mut rows, top, bottom - LINE / 2);
    for (line, row) in lines.iter().zip(rows) {
        let leader = [end(line), (right, end(line).1), (right + LEADER - 3, row)];
        write(canvas, line, &leader, HPos::Left)?;
    }
    Ok(())
}

/// The first of `all` is the bound. Its name runs up its left side, where no filter can be.
fn name_marks(canvas: &Canvas, frame: Area, mut all: Vec<Named>) -> Result<()> {
    let mut sheet = Sheet::new(
        frame,
        &Vec::from_iter(all.iter().map(|named| named.2.clone())),
    );
    let Named(name, colour, path) = all.remove(0);
    let upright = TEXT
        .into_text_style(canvas)
        .color(&colour)
        .transform(FontTransform::Rotate270);
    canvas.draw_text(name, &upright, (path[0].0 - LINE, path[0].1 - 8))?;
    // From the left, where the frame leaves the least room.
    all.sort_by_key(|named| named.2[0].0);
    for named in &all {
        let place = sheet.place(named.0, &named.2);
        let anchor = if place.is_left() {
            HPos::Right
        } else {
            HPos::Left
        };
        write(canvas, named, &[place.mark, place.end], anchor)?;
    }
    Ok(())
}
