//! Named facts about a filter, printed for people or as JSON.

use std::fmt::Display;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::{console, quantity};

#[derive(clap::Args)]
pub struct Report {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print the seed even if it is not 0, and so may be a secret
    #[arg(long)]
    show_seed: bool,

    #[arg(skip)]
    exact: Map<String, Value>,
    #[arg(skip)]
    readable: Vec<String>,
}

impl Report {
    pub fn fact(&mut self, name: &'static str, exact: impl Into<Value>, readable: impl Display) {
        self.exact.insert(name.into(), exact.into());
        let name = name.replace('_', " ");
        self.readable.push(format!("{name:<16}{readable}"));
    }

    pub fn text(&mut self, name: &'static str, text: impl Display) {
        self.fact(name, text.to_string(), text);
    }

    pub fn number(&mut self, name: &'static str, number: impl Into<Value> + Display + Copy) {
        self.fact(name, number, number);
    }

    pub fn flag(&mut self, name: &'static str, flag: bool) {
        self.fact(name, flag, if flag { "yes" } else { "no" });
    }

    pub fn count(&mut self, name: &'static str, count: u64) {
        self.fact(name, count, quantity::count(count));
    }

    pub fn rate(&mut self, name: &'static str, rate: f64) {
        self.fact(name, rate, quantity::rate(rate));
    }

    /// Any seed but 0 may be a secret.
    pub fn seed(&mut self, seed: u64) {
        if seed == 0 || self.show_seed {
            self.number("seed", seed);
        } else {
            self.fact("seed", (), "hidden; --show-seed prints it");
        }
    }

    pub fn size(&mut self, bytes: u64) {
        let mut readable = quantity::count(bytes);
        if bytes >= 1024 {
            readable += &format!(" ({})", quantity::size(bytes));
        }
        self.fact("bytes", bytes, readable);
    }

    pub fn print(self) -> Result<()> {
        if self.json {
            return console::print(format_args!("{:#}", Value::from(self.exact)));
        }
        console::print(self.readable.join("\n"))
    }
}
