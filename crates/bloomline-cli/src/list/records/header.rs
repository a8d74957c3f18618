//! A table's header, and which rows may stand under it.

use anyhow::{Result, bail, ensure};

use super::row::{Cell, Dialect, Row};
use crate::list::key::Sieve;

const APART: &str = "pass each table as a file of its own";

pub struct Header {
    pub text: Vec<u8>,
    pub line: u64,
    pub dialect: Dialect,
    pub cells: usize,
    pub width: usize,
    pub key_cell: usize,
    /// The key's column, as the header spells it.
    name: Vec<u8>,
    pub names: Vec<String>,
    pub is_comment: bool,
}

impl Header {
    /// The header that `row` is, if it has a cell `column`.
    pub fn of(row: &Row, column: &str, line: u64) -> Result<Option<Self>> {
        match cells_named(row, column)[..] {
            [] => Ok(None),
            [(key_cell, name)] => Ok(Some(Self {
                text: row.text.to_vec(),
                line,
                dialect: row.dialect,
                cells: row.cells,
                width: row.width,
                key_cell,
                name: name.text.to_vec(),
                names: names(row),
                is_comment: false,
            })),
            [(one, _), (other, _), ..] => {
                let (one, other) = (one + 1, other + 1);
                bail!("columns {one} and {other} are both named {column:?}; rename one")
            }
        }
    }

    /// Refuses a row whose key may not be where the header says.
    #[inline]
    pub fn check(&self, row: &Row, takes_extra_cells: bool, sieve: &mut Sieve) -> Result<()> {
        let cells = row.cells;
        // A comment may start with a word that names no column, such as "#fields".
        let is_short = cells <= self.key_cell || self.is_comment && cells < self.width;
        if is_short || row.width > self.cells && !takes_extra_cells {
            let way_on = match row.text {
                [b'#', ..] => "--comment '#' skips comments",
                _ if is_short => "mend or delete the row",
                _ => "--extra-cells reads it, if the extra ones come after the key",
            };
            bail!(
                "the header has {} cells but this row has {cells}, so its key is in doubt; {way_on}",
                self.cells
            );
        }
        if cells == 1 && self.width > 1 {
            let advice = "so all of it is the key; it may be a footer, or have another separator";
            sieve.hint(sieve.place, "this row has one cell,", advice);
        }
        let key = row.iter().nth(self.key_cell).expect("it is not short").text;
        let is_name = |cell: &[u8]| cell.eq_ignore_ascii_case(&self.name);
        let is_in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"_ ".contains(byte);
        let has_moved = row.values().any(is_name) && !is_name(key);
        if has_moved || row.text[0] == b'#' {
            self.check_order(row)?;
        }
        if has_moved && key.iter().all(is_in_name) {
            sieve.hint(sieve.place, "if this is another table's header,", APART);
        }
        Ok(())
    }

    /// Refuses the header's own names, with another of them in the key's column.
    pub fn check_order(&self, row: &Row) -> Result<()> {
        let key = row.iter().nth(self.key_cell).map(|key| name(key.text));
        let is_other = |key| self.names.binary_search(&key).is_ok() && key != name(&self.name);
        ensure!(
            !(key.is_some_and(is_other) && names(row) == self.names),
            "this is the header again, with its columns in another order; {APART}"
        );
        Ok(())
    }
}

/// The cells that are `column` exactly or, if none is, in any letter case, each with its index.
pub fn cells_named<'t>(row: &Row<'t>, column: &str) -> Vec<(usize, Cell<'t>)> {
    let text = |cell: Cell| String::from_utf8_lossy(&cell.unquote()).trim().to_owned();
    let folded = column.to_lowercase();
    let (exact, loose): (Vec<_>, _) = (row.iter().enumerate())
        .filter(|&(_, cell)| text(cell).to_lowercase() == folded)
        .partition(|&(_, cell)| text(cell) == column);
    if exact.is_empty() { loose } else { exact }
}

/// A row's values as names, sorted.
pub fn names(row: &Row) -> Vec<String> {
    let mut names: Vec<_> = row.values().map(name).collect();
    names.sort_unstable();
    names
}

fn name(cell: &[u8]) -> String {
    let text = String::from_utf8_lossy(cell);
    text.trim_start_matches('#').trim().to_lowercase()
}
