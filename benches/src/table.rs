//! A table of text, and its form for a terminal.

/// One entry of a table.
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
pub struct Table(pub(crate) Vec<Vec<Cell>>);

impl Table {
    pub(crate) fn new(header: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        let mut table = Self(Vec::new());
        table.row(header);
        table
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.0.push(cells.into_iter().map(Into::into).collect());
    }

    /// A row for each of `rows` that has a cell in any of `columns`.
    pub(crate) fn grid<R, C, T: Into<Cell>>(
        corner: &str,
        rows: impl IntoIterator<Item = (String, R)>,
        columns: impl IntoIterator<Item = (String, C)>,
        cell: impl Fn(&R, &C) -> Option<T>,
    ) -> Self {
        let (headings, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let mut table = Self::new([corner.to_owned()].into_iter().chain(headings));
        for (label, row) in rows {
            let cells: Vec<_> = columns.iter().map(|column| cell(&row, column)).collect();
            if cells.iter().any(Option::is_some) {
                let cells = cells
                    .into_iter()
                    .map(|cell| cell.map_or("–".into(), Into::into));
                table.row([Cell::from(label)].into_iter().chain(cells));
            }
        }
        table
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    /// In aligned columns.
    pub fn plain_text(&self) -> String {
        let width = |column: usize| {
            self.0
                .iter()
                .map(|row| row[column].text.chars().count())
                .max()
        };
        let cell = |(column, cell): (usize, &Cell)| {
            format!("{:1$}   ", cell.text, width(column).unwrap_or(0))
        };
        let line = |row: &Vec<Cell>| row.iter().enumerate().map(cell).collect::<String>();
        self.0
            .iter()
            .map(|row| line(row).trim_end().to_owned() + "\n")
            .collect()
    }
}
