//! A table of text, and its form for a terminal.

use crate::data::distinct;

/// One entry of a table.
#[derive(Clone)]
pub struct Cell {
    /// What it says.
    pub text: String,
    /// A loss or a miss, which is set in bold.
    pub loss: bool,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            loss: false,
        }
    }
}

/// The first row is the header.
pub struct Table(pub Vec<Vec<Cell>>);

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        let mut table = Self(Vec::new());
        table.row(header);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.0.push(cells.into_iter().map(Into::into).collect());
    }

    /// Sets out entries of a row's label, a column's heading and a cell, in order of first appearance.
    pub fn pivot(corner: &str, entries: impl Iterator<Item = (String, String, Cell)>) -> Self {
        let entries: Vec<_> = entries.collect();
        let columns = distinct(entries.iter().map(|entry| entry.1.as_str()));
        let mut table = Self::new([corner].into_iter().chain(columns.iter().copied()));
        for row in distinct(entries.iter().map(|entry| &entry.0)) {
            let cells = columns.iter().map(|&column| {
                let entry = entries
                    .iter()
                    .find(|entry| entry.0 == *row && entry.1 == column);
                entry.map_or("–".into(), |entry| entry.2.clone())
            });
            table.row([Cell::from(row)].into_iter().chain(cells));
        }
        table
    }

    /// Whether it has only a header.
    pub fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    /// In aligned columns, with a "!" for bold.
    pub fn plain_text(&self) -> String {
        let text = |cell: &Cell| format!("{}{}", cell.text, if cell.loss { " !" } else { "" });
        let width = |column: usize| {
            let widths = self.0.iter().map(|row| text(&row[column]).chars().count());
            widths.max().unwrap_or(0)
        };
        let cell = |(column, cell): (usize, &Cell)| format!("{:1$}  ", text(cell), width(column));
        let line = |row: &Vec<Cell>| row.iter().enumerate().map(cell).collect::<String>();
        self.0
            .iter()
            .map(|row| line(row).trim_end().to_owned() + "\n")
            .collect()
    }
}
