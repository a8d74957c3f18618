//! The tables and plots of false-positive rates.

use super::chart::{Axis, Chart, Mark, Scale, Series};
use super::document::{Cell, Document, Table};
use super::{distinct, text};
use crate::contenders::Role;
use crate::data::{Data, Rate, Sweep};
use crate::stats::Estimate;

const FPP_AXIS: Axis = Axis("false-positive probability", Scale::Log);
const REQUEST_AXIS: Axis = Axis("false-positive probability asked for", Scale::Log);

/// Two filters built alike differ by a few percent, so only more than this counts as a miss.
const MISS_MARGIN: f64 = 1.1;

/// Whether the whole interval lies clearly above `expected`.
pub fn exceeds(rate: &Rate, expected: f64) -> bool {
    rate.fpp().low > expected * MISS_MARGIN
}

pub fn write(data: &Data, document: &mut Document) {
    let note = "Points are measured, with 95% intervals. Lines are each filter's model. \
                No structure of any kind can get under the dashed bound.";
    document.section("False positives against memory", note, |section| {
        memory(data, section)
    });
    let note = "Each library is asked for an FPP and filled to capacity. Bold cells missed the \
                request. sbbf-rs-safe and TeachingFilter take no FPP, so their models sized them.";
    document.section("Asked for and delivered", note, |section| {
        requests(data, section)
    });
    let note = "Points are measured, with 95% intervals, and lines are models where there is one.";
    document.section("Choice of k, and overfilling", note, |section| {
        k_and_overfill(data, section)
    });
    let note = "A good hash gives the model's rate whatever the keys look like. \
                Bold cells stray clearly from it, one way or the other.";
    document.section("Key shapes", note, |section| shapes(data, section));
    let note = "Keys are a number followed by \"common log body\". The first numbers are \
                inserted, and as many of the next are probed. None of the inserted was lost.";
    document.section("The Guava experiment", note, |section| guava(data, section));
}

fn contenders(data: &Data, sweep: Sweep) -> Vec<&str> {
    distinct(data.sweep(sweep).map(|rate| rate.contender.as_str()))
}

fn rates_of<'a>(data: &'a Data, sweep: Sweep, id: &'a str) -> impl Iterator<Item = &'a Rate> {
    data.sweep(sweep).filter(move |rate| rate.contender == id)
}

fn mark(rate: &Rate, unit: f64) -> Mark {
    match rate.hits {
        0 => Mark::UpperBound(rate.fpp().high / unit),
        _ => Mark::Measured(rate.fpp().over(unit)),
    }
}

/// Each contender's measurements, over its model's curve.
fn measured_and_model(data: &Data, sweep: Sweep, ids: &[&str], x: fn(&Rate) -> f64) -> Vec<Series> {
    let series = |id: &&str| {
        let rates = || rates_of(data, sweep, id);
        let line = rates()
            .filter_map(|rate| Some((x(rate), rate.model?)))
            .collect();
        Series {
            line,
            ..Series::of(id, rates().map(|rate| (x(rate), mark(rate, 1.0))))
        }
    };
    ids.iter().map(series).collect()
}

fn across<'a, T: PartialEq, C: Into<Cell>>(
    data: &'a Data,
    sweep: Sweep,
    column_of: fn(&'a Rate) -> T,
    heading: fn(&T) -> String,
    cell: impl Fn(&Rate) -> Option<C>,
) -> Table {
    let rows = contenders(data, sweep)
        .into_iter()
        .map(|id| (text::name(id).to_owned(), id));
    let columns = distinct(data.sweep(sweep).map(column_of));
    let columns = columns.into_iter().map(|column| (heading(&column), column));
    Table::grid("Filter", rows, columns, |id, column| {
        cell(rates_of(data, sweep, id).find(|rate| column_of(rate) == *column)?)
    })
}

fn memory(data: &Data, document: &mut Document) {
    let Some(first) = data.sweep(Sweep::Memory).next() else {
        return;
    };
    let ids = contenders(data, Sweep::Memory);
    let mut ratios = distinct(data.sweep(Sweep::Memory).map(|rate| rate.size));
    ratios.sort_by(f64::total_cmp);

    for (file, subject, role) in [
        ("fpp-vs-memory", "bloomline's filters", Role::Ours),
        ("fpp-vs-memory-peers", "other libraries", Role::Peer),
    ] {
        let mut shown = ids.clone();
        shown.retain(|id| text::role(id) == Some(role) || *id == "blocked");
        if shown.iter().all(|id| text::role(id) != Some(role)) {
            continue;
        }
        let mut series = measured_and_model(data, Sweep::Memory, &shown, Rate::bits_per_key);
        let bound = ratios.iter().map(|&bits| (bits, (-bits).exp2()));
        series.push(Series::reference("information-theoretic bound", bound));
        document.plot(Chart {
            file: file.into(),
            title: format!(
                "FPP against memory: {subject} (n = {}, {})",
                text::count(first.capacity),
                first.shape
            ),
            x: Axis("memory (bits per key)", Scale::Linear),
            y: FPP_AXIS,
            series,
        });
    }

    let rows = ratios.iter().map(|&bits| (bits.to_string(), bits));
    let columns = ids.iter().map(|id| (text::name(id).to_owned(), *id));
    let table = Table::grid("Bits per key", rows, columns, |&bits, id| {
        rates_of(data, Sweep::Memory, id)
            .find(|rate| rate.size == bits)
            .map(text::fpp)
    });
    document.details("Measured FPP by bits per key", table);
}

fn requests(data: &Data, document: &mut Document) {
    let Some(first) = data.sweep(Sweep::Request).next() else {
        return;
    };
    let ids = contenders(data, Sweep::Request);
    let requests = distinct(data.sweep(Sweep::Request).map(|rate| rate.size));
    let level = |y: f64| requests.iter().map(move |&fpp| (fpp, y));
    let is_exact = |id: &str| text::role(id) == Some(Role::Exact);

    let delivered = |id: &&str| {
        let rates = rates_of(data, Sweep::Request, id);
        Series::of(id, rates.map(|rate| (rate.size, mark(rate, rate.size)))).joined()
    };
    let mut series: Vec<_> = ids
        .iter()
        .filter(|id| !is_exact(id))
        .map(delivered)
        .collect();
    series.push(Series::reference("as asked", level(1.0)));
    document.plot(Chart {
        file: "requested-vs-delivered".into(),
        title: "Delivered FPP over the FPP asked for (a whole bar above 1.1 is a miss)".into(),
        x: REQUEST_AXIS,
        y: Axis("delivered ÷ asked for", Scale::Log),
        series,
    });
    let (request, heading) = (|rate: &Rate| rate.size, |fpp: &f64| format!("{fpp:e}"));
    let table = across(data, Sweep::Request, request, heading, |rate| {
        let cell = Cell {
            text: text::fpp(rate),
            loss: exceeds(rate, rate.size),
        };
        (!is_exact(&rate.contender)).then_some(cell)
    });
    document.table("Measured FPP, by the FPP asked for", table);

    let needed = |id: &&str| {
        let sizes = rates_of(data, Sweep::Request, id)
            .map(|rate| (rate.size, rate.bytes as f64 / text::MIB));
        if is_exact(id) {
            Series {
                line: sizes.flat_map(|(_, mib)| level(mib)).collect(),
                ..Series::of(id, [])
            }
        } else {
            Series::of(
                id,
                sizes.map(|(fpp, mib)| (fpp, Mark::Measured(Estimate::exact(mib)))),
            )
            .joined()
        }
    };
    document.plot(Chart {
        file: "memory-needed".into(),
        title: format!("Memory for {}", text::keys(first.capacity)),
        x: REQUEST_AXIS,
        y: Axis("memory (MiB)", Scale::Log),
        series: ids.iter().map(needed).collect(),
    });
    let table = across(data, Sweep::Request, request, heading, |rate| {
        Some(text::number(rate.bits_per_key()))
    });
    document.table("Bits per key, by the FPP asked for", table);
}

fn k_and_overfill(data: &Data, document: &mut Document) {
    let mut plot = |sweep, file: &str, title: fn(&Rate) -> String, label, x| {
        let Some(first) = data.sweep(sweep).next() else {
            return;
        };
        let series = measured_and_model(data, sweep, &contenders(data, sweep), x);
        let x = Axis(label, Scale::Linear);
        document.plot(Chart {
            file: file.into(),
            title: title(first),
            x,
            y: FPP_AXIS,
            series,
        });
    };
    plot(
        Sweep::K,
        "fpp-vs-k",
        |rate| format!("FPP against k, at {} bits per key", rate.size),
        "k (bits set per key)",
        |rate| rate.k.map_or(0.0, f64::from),
    );
    plot(
        Sweep::Overfill,
        "fpp-overfilled",
        |rate| format!("FPP as a filter made for {} fills past capacity", rate.size),
        "keys inserted ÷ capacity",
        |rate| rate.inserted as f64 / rate.capacity as f64,
    );
}

fn shapes(data: &Data, document: &mut Document) {
    let Some(first) = data.sweep(Sweep::Shape).next() else {
        return;
    };
    let shapes = distinct(data.sweep(Sweep::Shape).map(|rate| rate.shape.clone()));
    let ids = contenders(data, Sweep::Shape);

    let series = |(index, id): (usize, &&str)| {
        // Side by side within a category, so that the intervals don't hide each other.
        let offset = 0.7 * ((index as f64 + 0.5) / ids.len() as f64 - 0.5);
        let point = |rate: &Rate| {
            let place = shapes.iter().position(|shape| *shape == rate.shape)?;
            Some((place as f64 + offset, mark(rate, rate.model?)))
        };
        Series::of(id, rates_of(data, Sweep::Shape, id).filter_map(point))
    };
    let mut series: Vec<_> = ids.iter().enumerate().map(series).collect();
    series.push(Series::reference(
        "the model",
        [(-0.5, 1.0), (shapes.len() as f64 - 0.5, 1.0)],
    ));
    document.plot(Chart {
        file: "fpp-by-key-shape".into(),
        title: format!(
            "Measured FPP over the model's, at {} bits per key",
            first.size
        ),
        x: Axis("keys", Scale::Categories(shapes)),
        y: Axis("measured ÷ model", Scale::Log),
        series,
    });

    let table = across(
        data,
        Sweep::Shape,
        |rate| &rate.shape,
        |shape| (*shape).clone(),
        |rate| {
            let model = rate.model?;
            Some(Cell {
                text: text::ratio(rate.fpp().over(model)),
                loss: exceeds(rate, model) || rate.fpp().high * MISS_MARGIN < model,
            })
        },
    );
    document.table("Measured FPP over the model's, with 95% intervals", table);
}

fn guava(data: &Data, document: &mut Document) {
    let mut table = Table::new([
        "Filter",
        "Strategy",
        "Capacity",
        "FPP asked for",
        "False positives",
    ]);
    for rate in data.sweep(Sweep::Guava) {
        let (capacity, fpp) = (rate.capacity.to_string(), rate.size.to_string());
        let hits = format!("{} of {}", rate.hits, rate.probes);
        table.row([&rate.contender, &rate.layout, &capacity, &fpp, &hits]);
    }
    document.table("", table);
}
