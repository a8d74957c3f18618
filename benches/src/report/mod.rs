//! Turns [`Data`] into pages, plots and terminal tables.

mod detail;
mod document;
mod findings;
mod plots;
mod publish;
mod svg;

use std::path::Path;

use anyhow::Result;

use crate::data::Data;
use crate::table::Table;
use document::Document;
pub use publish::claim;

/// Writes the report into `directory`, replacing the one that is there.
pub fn publish(data: &Data, directory: &Path) -> Result<()> {
    let mut summary = Document::default();
    findings::write(data, &mut summary);
    let mut files = data.files()?;
    files.extend(summary.files(&appendix(data))?);
    publish::replace(directory, &files)
}

/// The summary, or the detailed tables if `tables` is set.
pub fn for_terminal(data: &Data, tables: bool) -> String {
    let mut document = Document::default();
    if tables {
        detail::write(data, &mut document);
    } else {
        findings::write(data, &mut document);
    }
    document.plain_text()
}

fn appendix(data: &Data) -> Document {
    let mut document = Document::default();
    detail::write(data, &mut document);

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
