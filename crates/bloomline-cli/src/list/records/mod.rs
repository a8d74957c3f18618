//! The third stage: text as records, each with the part of it that is its key.

mod header;
mod json;
mod lines;
mod row;
mod search;
mod table;

use anyhow::Result;

use super::key::Sieve;
use super::layout::Layout;

/// Takes the complete records of some text, and returns where the rest starts. It is told whether
/// the source ends there, in which case the reader has added a line end.
pub type Splitter<'a> = Box<dyn FnMut(&[u8], bool, &mut Sieve) -> Result<usize> + 'a>;

/// A splitter for one source.
pub fn splitter(layout: &Layout) -> Result<Splitter<'_>> {
    let lines = lines::Lines {
        terminator: layout.terminator(),
        comment: layout.comment,
    };
    Ok(if layout.is_table() {
        let mut table = table::Table::new(layout)?;
        Box::new(move |text, is_last, sieve| table.split(text, is_last, sieve))
    } else if let Some(name) = &layout.json_field {
        Box::new(json::splitter(name, lines))
    } else {
        Box::new(move |text, is_last, sieve| lines.split(text, is_last, sieve))
    })
}
