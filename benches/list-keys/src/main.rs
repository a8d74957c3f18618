//! Prints a list's keys, each after its length in four little-endian bytes.
//!
//! It is a program of its own so that `cargo bench` builds the command's readers only for a run
//! that has a list to read.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use bloomline_cli::list::{KeyRule, List, ProgressBar};
use clap::Parser;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    list: List,
}

fn main() -> Result<()> {
    let warn = |warning: &str| eprintln!("warning: {warning}");
    let mut out = BufWriter::new(io::stdout().lock());
    let list = Flags::parse().list;
    list.read(KeyRule::default(), warn, ProgressBar::hidden(), |batch| {
        for key in batch.keys_iter() {
            out.write_all(&u32::try_from(key.0.len())?.to_le_bytes())?;
            out.write_all(key.0)?;
        }
        Ok(true)
    })?;
    Ok(out.flush()?)
}
