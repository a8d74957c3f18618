//! Reads the user's list through `list-keys`, which cargo builds when it is first needed.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The command's flags for a list's layout. `list-keys` checks their values.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Layout of your keys, as for the bloomline command")]
pub struct Layout {
    /// Take the keys from the CSV or TSV column with this header
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Take them from this field of rows with no header
    #[arg(long, value_name = "N")]
    field: Option<String>,
    /// What separates the fields
    #[arg(long, value_name = "C")]
    delimiter: Option<String>,
    /// Take them from this field of JSON Lines
    #[arg(long, value_name = "NAME")]
    json_field: Option<String>,
    /// The character that starts a comment
    #[arg(long, value_name = "C")]
    comment: Option<String>,
    /// The file's encoding
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// Lines end with NUL
    #[arg(short = 'z', long)]
    null_data: bool,
}

impl Layout {
    fn flags(&self) -> impl Iterator<Item = String> {
        let values = [
            ("column", &self.column),
            ("field", &self.field),
            ("delimiter", &self.delimiter),
            ("json-field", &self.json_field),
            ("comment", &self.comment),
            ("encoding", &self.encoding),
        ];
        let flags = values.map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        let null_data = self.null_data.then(|| "-z".into());
        flags.into_iter().chain([null_data]).flatten()
    }

    /// Every key of the list, in order.
    pub fn read(&self, path: &Path) -> Result<Vec<Box<[u8]>>> {
        let name = path.display();
        path.metadata()
            .with_context(|| format!("cannot read {name}"))?;
        eprintln!("Reading {name}. The first time, cargo builds the reader.");
        let output = Command::new(env!("CARGO"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["run", "--quiet", "--package", "list-keys", "--"])
            .args(self.flags())
            .arg(path)
            .stdin(Stdio::inherit())
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(output.status.success(), "cannot read {name}");
        Ok(split(&output.stdout))
    }
}

fn split(mut stream: &[u8]) -> Vec<Box<[u8]>> {
    let mut keys = Vec::new();
    while let Some((&len, rest)) = stream.split_first_chunk() {
        let key;
        (key, stream) = rest.split_at(u32::from_le_bytes(len) as usize);
        keys.push(key.into());
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_any_byte() {
        let keys = split(b"\x03\0\0\0a\n\0\x01\0\0\0b");
        assert_eq!(keys, [b"a\n\0"[..].into(), b"b"[..].into()]);
    }

    #[test]
    fn a_value_that_looks_like_a_flag_stays_a_value() {
        let layout = Layout {
            json_field: Some("--id".into()),
            null_data: true,
            ..Layout::default()
        };
        assert!(layout.flags().eq(["--json-field=--id", "-z"]));
    }
}
