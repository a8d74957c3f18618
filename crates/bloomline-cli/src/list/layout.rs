//! The flags that say how a list is laid out.

use std::ops::RangeInclusive;

use clap::ArgGroup;
use encoding_rs::Encoding;

/// What tables have between their cells. The last is in no text, so it keeps a single column whole.
pub(super) const SEPARATORS: [u8; 5] = *b",\t;|\x1f";

/// The default is a key on each line.
#[derive(clap::Args, Clone, Default)]
#[command(group = ArgGroup::new("cell").args(["column", "field"]).conflicts_with_all(["json_field", "null_data"]))]
pub struct Layout {
    /// Read CSV or TSV, and take the keys from the column with this header
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub column: Option<String>,

    /// Read rows with no header, and take the keys from this field, or from a range such as 2-
    #[arg(long, value_name = "N", value_parser = parse_field, help_heading = "Input")]
    pub field: Option<RangeInclusive<usize>>,

    /// What separates the fields, such as ':', tab or space [default: comma, tab, ';' or '|']
    #[arg(long, value_name = "C", value_parser = parse_delimiter, help_heading = "Input")]
    #[arg(requires = "cell")]
    pub delimiter: Option<u8>,

    /// What double quotes in a table mean [default: csv, but point out a row that fits either]
    #[arg(long, value_name = "STYLE", requires = "cell", help_heading = "Input")]
    #[arg(ignore_case = true)]
    pub quotes: Option<Quotes>,

    /// Read rows that have more cells than the header, as when the last holds unquoted commas
    #[arg(long, requires = "column", help_heading = "Input")]
    pub extra_cells: bool,

    /// Read JSON Lines, and take the keys from this field, or from a pointer such as /user/id
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub json_field: Option<String>,

    /// Ignore the rest of a line from this mark, such as '#', at its start or after a space
    #[arg(long, value_name = "C", value_parser = parse_comment, help_heading = "Input")]
    pub comment: Option<u8>,

    /// Decode the input from this encoding, such as windows-1252, utf-16le or shift_jis
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding, help_heading = "Input")]
    pub encoding: Option<&'static Encoding>,

    /// Lines end with NUL, not newline, in input and output
    #[arg(short = 'z', long, help_heading = "Input")]
    pub null_data: bool,
}

/// What double quotes in a table mean.
#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Quotes {
    /// A cell in quotes may hold separators, line breaks and doubled quotes
    Csv,
    /// Quotes are text like any other
    None,
}

impl Layout {
    pub fn terminator(&self) -> u8 {
        if self.null_data { b'\0' } else { b'\n' }
    }

    pub(super) fn is_table(&self) -> bool {
        self.column.is_some() || self.field.is_some()
    }
}

/// The fields as indices, from 0.
fn parse_field(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let index = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = index(last).or(last.is_empty().then_some(usize::MAX));
    (index(first).zip(last))
        .and_then(|(first, last)| (first <= last).then_some(first..=last))
        .ok_or("expected a number from 1 up, or a range such as 2-4 or 2-; --column takes a name")
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.to_ascii_lowercase().as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        [b'"' | b'\n' | b'\r'] => Err("quotes and line ends cannot separate fields"),
        [_] => Ok(text.as_bytes()[0]),
        _ => Err("expected one ASCII character, \"tab\" or \"space\""),
    }
}

fn parse_comment(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        &[mark] if mark.is_ascii_punctuation() && mark != b'"' => Ok(mark),
        _ => Err("expected one punctuation mark, such as '#' or ';'"),
    }
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or(
        "expected a label of the WHATWG Encoding Standard, \
         such as latin1, windows-1252, utf-16le, utf-16be, shift_jis or gbk",
    )
}
