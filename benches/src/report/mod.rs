//! Turns [`Data`] into pages, plots and terminal tables.

mod accuracy;
mod chart;
mod document;
mod findings;
mod publish;
mod ratios;
mod speed;
mod speed_plots;
mod svg;

use std::path::Path;

use anyhow::Result;

use crate::data::{Data, distinct};
use crate::text;
use document::{Document, Table};
pub use publish::claim;

/// Writes the report into `directory`, replacing the one that is there.
pub fn publish(data: &Data, directory: &Path) -> Result<()> {
    let document = compose(data);
    let mut files = data.files()?;
    files.extend(document.files()?);
    publish::replace(directory, &files)
}

/// The findings, and every table too if `tables` is set.
pub fn for_terminal(data: &Data, tables: bool) -> String {
    let mut document = Document::default();
    if tables {
        measurements(data, &mut document);
    } else {
        findings::write(data, &mut document);
    }
    document.plain_text()
}

fn compose(data: &Data) -> Document {
    let mut document = Document::default();
    findings::write(data, &mut document);
    measurements(data, &mut document);

    let mut machine = Table::new(["Fact", "Value"]);
    for fact in &data.machine {
        machine.row([&fact.name, &fact.value]);
    }
    let note = "Every table and plot is drawn from accuracy.csv, timings.csv and machine.csv. \
                docs/benchmarks.md gives the method and its known biases.";
    document.section("Machine and build", note, |section| {
        section.table("", machine)
    });
    document
}

fn measurements(data: &Data, document: &mut Document) {
    accuracy::write(data, document);
    speed::write(data, document);
}
