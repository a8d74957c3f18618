//! Tables from an independent CSV writer give exactly their column.

use bloomline_cli::list::{KeyRule, Layout, List, ProgressBar};
use csv::{QuoteStyle, Terminator, WriterBuilder};
use fastrand::Rng;

use crate::lines::utf16;
use crate::sandbox::Sandbox;

const NAME: &str = "email";
const PIECES: [&str; 16] = [
    NAME, NAME, NAME, "Email", ",", ";", "|", "\t", "\"", "\n", "\r\n", " ", "#", "ada", "7", "東ਪ",
];
const OTHER_NAMES: [&str; 6] = ["id", "", "a,b", "c;d|e", "5\" nail", "two\nlines"];

struct Table {
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    key_cell: usize,
    separator: u8,
    quotes_all: bool,
}

impl Table {
    fn random(rng: &mut Rng) -> Self {
        let mut header = OTHER_NAMES.to_vec();
        rng.shuffle(&mut header);
        header.truncate(rng.usize(..4));
        let (key_cell, quotes_all) = (rng.usize(..=header.len()), rng.u8(..4) == 0);
        header.insert(key_cell, NAME);
        let count = rng.usize(1..8);
        let mut cell = |index| {
            let pieces = (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]);
            let cell: String = pieces.collect();
            // The spaces around a key count only in quotes.
            let is_kept = quotes_all || index != key_cell;
            if is_kept { cell } else { cell.trim().into() }
        };
        let rows = (0..count).map(|_| (0..header.len()).map(&mut cell).collect());
        Self {
            rows: rows.collect(),
            header,
            key_cell,
            separator: b",;|\t"[rng.usize(..4)],
            quotes_all,
        }
    }

    fn write(&self, rng: &mut Rng) -> String {
        let styles = [QuoteStyle::Necessary, QuoteStyle::Always];
        let mut writer = WriterBuilder::new()
            .delimiter(self.separator)
            .quote_style(styles[usize::from(self.quotes_all)])
            .terminator([Terminator::CRLF, Terminator::Any(b'\n')][rng.usize(..2)])
            .from_writer(Vec::new());
        writer.write_record(&self.header).unwrap();
        for row in &self.rows {
            writer.write_record(row).unwrap();
        }
        String::from_utf8(writer.into_inner().unwrap()).unwrap()
    }

    fn keys(&self) -> Vec<String> {
        let keys = self.rows.iter().map(|row| row[self.key_cell].clone());
        keys.filter(|key| !key.is_empty()).collect()
    }

    /// Whether `refusal` is one of the two for a table that is also another table.
    fn is_ambiguous(&self, refusal: &str) -> bool {
        let mut cells = self.rows.iter().flatten();
        if refusal.contains("--quotes csv") {
            return self.separator == b'\t'
                && cells.any(|it| it.contains('\t') && it.contains('\n'));
        }
        // A header whose last column has no name is spelt like a title.
        let could_be_title = matches!(self.header[..], [NAME] | [.., ""]);
        refusal.contains("could be the header")
            && could_be_title
            && cells.any(|cell| cell.to_lowercase().contains(NAME))
    }
}

fn read(sandbox: &Sandbox, bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    sandbox.write("t", bytes);
    let list = List {
        paths: vec![sandbox.path("t")],
        layout: Layout {
            column: Some(NAME.into()),
            ..Layout::default()
        },
    };
    let mut keys = Vec::new();
    let text = |key: &[u8]| String::from_utf8_lossy(key).into_owned();
    let (warn, progress) = (|_: &str| {}, ProgressBar::hidden());
    let result = list.read(KeyRule::default(), warn, progress, |batch| {
        keys.extend(batch.keys_iter().map(|key| text(key.0)));
        Ok(true)
    });
    result.map(|()| keys).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_column_is_found_however_wide_its_table() {
    let sandbox = Sandbox::new();
    for before in [4094, 4095, 4096, 4097, 10_000] {
        let (others, after) = (r#""a,""b""", ,"#.repeat(before / 2), ",x".repeat(5000));
        let others = others + &"c,".repeat(before % 2);
        let row = |key| format!("{others}{key}{after}\n");
        let table = [NAME, "ada", r#""g,""h""#].map(row).concat();
        assert_eq!(read(&sandbox, table).unwrap(), ["ada", r#"g,"h"#]);
    }
}

#[test]
fn a_table_gives_exactly_its_column() {
    const TABLES: u64 = 3000;
    let sandbox = Sandbox::new();
    let mut refused = 0;
    for seed in 0..TABLES {
        let rng = &mut Rng::with_seed(seed);
        let table = Table::random(rng);
        let above = match rng.u8(..6) {
            0 => "Report on email\n\n".into(),
            1 => format!("sep={}\r\n", char::from(table.separator)),
            _ => String::new(),
        };
        let text = above + &table.write(rng);
        let bytes = match rng.u8(..6) {
            0 => utf16(&text, u16::to_le_bytes),
            1 => format!("\u{feff}{text}").into(),
            _ => text.clone().into(),
        };
        match read(&sandbox, bytes) {
            Ok(keys) => assert_eq!(keys, table.keys(), "seed {seed}: {text:?}"),
            Err(why) => {
                assert!(table.is_ambiguous(&why), "seed {seed}: {text:?}: {why}");
                refused += 1;
            }
        }
    }
    assert!(refused < TABLES / 10, "{refused} tables were refused");
}
