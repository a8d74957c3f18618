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
pub struct Report(Vec<Fact>);

impl Report {
    pub fn fact(&mut self, name: &'static str, exact: impl Into<Value>, readable: impl Display) {
        self.0.push(Fact {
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
                .0
                .into_iter()
                .map(|fact| (fact.name, fact.exact))
                .collect();
            return console::print(format_args!("{object:#}"));
        }
        let line = |fact: &Fact| format!("{:<16}{}", fact.name.replace('_', " "), fact.readable);
        console::print(self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
