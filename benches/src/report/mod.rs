//! Turns [`Data`] into pages, plots and terminal tables.

mod chart;
mod comparisons;
mod detail;
mod duel;
mod page;
mod plots;
mod publish;
mod summary;
mod svg;
mod table;

use std::path::Path;

use anyhow::Result;

use crate::data::Data;
use page::{DETAIL, Page, SUMMARY};
pub use publish::claim;

type Part = fn(&Data, &mut Page);

const MEASUREMENTS: [Part; 3] = [comparisons::write, detail::accuracy, detail::speed];

fn page(data: &Data, parts: &[Part]) -> Page {
    let mut page = Page::default();
    parts.iter().for_each(|write| write(data, &mut page));
    page
}

/// Writes the report into `directory`, replacing the one that is there.
pub fn publish(data: &Data, directory: &Path) -> Result<()> {
    let detail = [&MEASUREMENTS[..], &[detail::filters, detail::machine]].concat();
    let mut files = data.files()?;
    files.extend(page(data, &detail).files(&DETAIL, &SUMMARY)?);
    files.extend(page(data, &[summary::write]).files(&SUMMARY, &DETAIL)?);
    publish::replace(directory, &files)
}

/// The summary of a whole run, or every table of a part of one.
pub fn for_terminal(data: &Data, is_whole: bool) -> String {
    match is_whole {
        true => page(data, &[summary::write]).plain_text,
        false => page(data, &MEASUREMENTS).plain_text,
    }
}

/// Our throughput over each rival's, and the filters that were timed.
pub fn comparisons(data: &Data) -> String {
    page(data, &[detail::filters, comparisons::write]).plain_text
}
