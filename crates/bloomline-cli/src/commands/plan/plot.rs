//! An SVG chart of false-positive probability against memory.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomline::{Ability, DynFilter, FilterKind, Plan};
use plotters::prelude::*;

use super::sizing::Sizing;
use crate::quantity;

const POINTS_PER_CURVE: u128 = 32;
/// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
    RGBColor(86, 180, 233),
];

pub fn save(path: &Path, chosen: Sizing, sizings: &[Sizing]) -> Result<()> {
    let is_svg = (path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
    ensure!(
        is_svg
            || !path
                .metadata()
                .is_ok_and(|about| about.is_file() && about.len() > 0),
        "{} is there already, and a plot replaces only a file named .svg",
        path.display()
    );
    let mut svg = String::new();
    draw(
        SVGBackend::with_string(&mut svg, (860, 460)),
        chosen,
        sizings,
    )?;
    fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))
}

/// Draws each kind of fixed size, for the capacity of `chosen` and up to twice its memory.
fn draw(backend: SVGBackend, chosen: Sizing, sizings: &[Sizing]) -> Result<()> {
    let (capacity, max_bytes) = (
        chosen.plan.capacity(),
        (2 * chosen.plan.size_in_bytes()).max(256),
    );
    let unit = max_bytes.div_ceil(4).ilog2() as usize / 10;
    let x = |bytes: u64| bytes as f64 / (1u64 << (10 * unit)) as f64;
    let point = |plan: Plan<DynFilter>| (x(plan.size_in_bytes()), plan.fpp());
    let curve = |kind| {
        (1..=POINTS_PER_CURVE)
            .map(|step| (u128::from(max_bytes) * step / POINTS_PER_CURVE) as u64)
            .map(move |bytes| DynFilter::builder(capacity).kind(kind).memory(bytes))
            .filter_map(move |builder| builder.plan().ok().map(point))
    };
    let is_fixed = |kind: &&FilterKind| !kind.can(Ability::Grow) && !kind.can(Ability::Expire);
    let kinds = FilterKind::ALL.iter().filter(is_fixed);
    let curves = Vec::from_iter(kinds.map(|&kind| (kind, Vec::from_iter(curve(kind)))));
    let rates = curves
        .iter()
        .flat_map(|(_, points)| points)
        .map(|&(_, fpp)| fpp);
    let lowest = rates.fold(0.1, f64::min).max(f64::MIN_POSITIVE);

    let page = backend.into_drawing_area();
    page.fill(&WHITE)?;
    let keys = quantity::count(capacity);
    let title = format!("FPP against memory for {keys} keys (dots mark the plan)");
    let mut chart = ChartBuilder::on(&page)
        .caption(title, ("sans-serif", 20))
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(90)
        .build_cartesian_2d(0.0..x(max_bytes), (lowest..1.0).log_scale())?;
    let unit_name = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit];
    (chart.configure_mesh().max_light_lines(0))
        .label_style(("sans-serif", 16))
        .x_label_formatter(&f64::to_string)
        .y_label_formatter(&|&fpp| quantity::rate(fpp))
        .x_desc(format!("Memory ({unit_name})"))
        .y_desc("False-positive probability")
        .draw()?;
    for ((kind, points), colour) in curves.into_iter().zip(COLOURS.into_iter().cycle()) {
        let pen = colour.stroke_width(2);
        (chart.draw_series([PathElement::new(points, pen)])?)
            .label(kind.to_string())
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], pen));
        let plans = sizings.iter().map(|sizing| sizing.plan);
        let dots = plans.filter(|plan| (plan.kind(), plan.capacity()) == (kind, capacity));
        let dots = dots.filter(|plan| plan.size_in_bytes() <= max_bytes);
        chart.draw_series(dots.map(|plan| Circle::new(point(plan), 4, colour.filled())))?;
    }
    (chart.configure_series_labels())
        .position(SeriesLabelPosition::LowerLeft)
        .label_font(("sans-serif", 16))
        .background_style(WHITE)
        .draw()?;
    Ok(page.present()?)
}
