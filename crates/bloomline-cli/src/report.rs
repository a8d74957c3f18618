//! Named facts about a filter, printed for people or as JSON.

use std::fmt::Display;

use anyhow::Result;
use serde_json::Value;

use crate::{console, quantity};

struct Fact {
    name: &'static str,
    exact: Value,
    readable: String,
}

#[derive(Default)]
pub struct Report {
    facts: Vec<Fact>,
    shows_seed: bool,
}

impl Report {
    pub fn new(shows_seed: bool) -> Self {
        let facts = Vec::new();
        Self { facts, shows_seed }
    }

    pub fn fact(&mut self, name: &'static str, exact: impl Into<Value>, readable: impl Display) {
        self.facts.push(Fact {
            name,
            exact: exact.into(),
            readable: readable.to_string(),
        });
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
        if seed == 0 || self.shows_seed {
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

    pub fn print(self, json: bool) -> Result<()> {
        if json {
            let object: Value = self
                .facts
                .into_iter()
                .map(|fact| (fact.name, fact.exact))
                .collect();
            return console::print(format_args!("{object:#}"));
        }
        let line = |fact: &Fact| format!("{:<16}{}", fact.name.replace('_', " "), fact.readable);
        console::print(self.facts.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
