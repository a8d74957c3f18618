//! Turns [`Data`] into pages, plots and terminal tables.

mod chart;
mod detail;
mod document;
mod duel;
mod findings;
mod headline;
mod labels;
mod plots;
mod publish;
mod svg;
mod table;

use std::path::Path;

use anyhow::Result;

use crate::data::Data;
use document::Document;
pub use publish::claim;

type Part = fn(&Data, &mut Document);

fn document(data: &Data, parts: &[Part]) -> Document {
    let mut document = Document::default();
    parts.iter().for_each(|write| write(data, &mut document));
    document
}

/// Writes the report into `directory`, replacing the one that is there.
pub fn publish(data: &Data, directory: &Path) -> Result<()> {
    use findings::{comparisons, in_short, memory, textbook};
    let summary = document(data, &[in_short, memory, comparisons, textbook]);
    let appendix = document(
        data,
        &[
            detail::accuracy,
            detail::speed,
            detail::filters,
            detail::machine,
        ],
    );
    let mut files = data.files()?;
    files.extend(summary.files(&appendix)?);
    publish::replace(directory, &files)
}

/// The headlines of a whole run, or every table of a part of one.
pub fn for_terminal(data: &Data, is_whole: bool) -> String {
    let parts: &[Part] = match is_whole {
        true => &[findings::in_short],
        false => &[
            findings::memory,
            findings::comparisons,
            detail::accuracy,
            detail::speed,
        ],
    };
    document(data, parts).plain_text()
}

/// Our throughput over each rival's, and the filters that were timed.
pub fn comparisons(data: &Data) -> String {
    document(data, &[detail::filters, findings::comparisons]).plain_text()
}
