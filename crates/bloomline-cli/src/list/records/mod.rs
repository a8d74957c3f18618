//! The third stage: text as records, each with the part of it that is its key.

mod fields;
mod header;
mod json;
mod lines;
mod row;
mod rows;
mod splitter;
mod table;

use anyhow::{Result, ensure};

pub use splitter::ensure_within_limit;

use super::layout::Layout;
use fields::Fields;
use json::JsonLines;
use lines::Lines;
use row::RowParser;
use rows::Rows;
use splitter::Splitter;
use table::Table;

/// A splitter for one source.
pub fn splitter(layout: &Layout) -> Result<Box<dyn Splitter>> {
    ensure!(
        layout.comment.is_none() || layout.comment != layout.delimiter,
        "--comment and --delimiter are the same character"
    );
    let (parser, lines) = (RowParser::new(layout), Lines::new(layout));
    Ok(match (&layout.column, &layout.field, &layout.json_field) {
        (Some(column), ..) => Box::new(Rows::new(Table::new(column, parser), layout.comment)),
        (_, Some(range), _) => Box::new(Rows::new(Fields::new(range, parser), layout.comment)),
        (.., Some(name)) => Box::new(JsonLines::new(name, lines)),
        _ => Box::new(lines),
    })
}
