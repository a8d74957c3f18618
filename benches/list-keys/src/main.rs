//! Prints a list's keys, each after its length in four little-endian bytes.
//!
//! It is a program of its own so that `cargo bench` builds the command's readers only for a run
//! that has a list to read.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use bloomline_cli::list::{KeyRule, List, Watcher};
use clap::Parser;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    list: List,
}

fn main() -> Result<()> {
    let watcher = Watcher {
        warn: |warning| eprintln!("warning: {warning}"),
        advance: |_| {},
    };
    let mut out = BufWriter::new(io::stdout().lock());
    Flags::parse().list.read(
        KeyRule::default(),
        watcher,
        || false,
        |batch| {
            for key in batch.keys_iter() {
                out.write_all(&u32::try_from(key.0.len())?.to_le_bytes())?;
                out.write_all(key.0)?;
            }
            Ok(())
        },
    )?;
    Ok(out.flush()?)
}
