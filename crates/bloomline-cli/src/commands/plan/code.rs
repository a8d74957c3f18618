//! The line of shell, Rust or Python that makes a planned filter.

use bloomline::{Ability, FilterKind};

use super::choice::Needs;
use crate::quantity;

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Language {
    Shell,
    Rust,
    Python,
}

pub struct Code<'a> {
    pub kind: FilterKind,
    pub capacity: u64,
    pub fpp: f64,
    pub needs: &'a Needs,
    pub buckets: Option<u32>,
}

impl Code<'_> {
    /// By default in shell, unless only a program has what is needed.
    pub fn line(&self, language: Option<Language>) -> String {
        match language {
            Some(Language::Python) => self.python(),
            Some(Language::Rust) => self.rust(),
            None if self.needs.threads => self.rust(),
            Some(Language::Shell) | None => self.shell(),
        }
    }

    /// The window in seconds, and its buckets.
    fn window(&self) -> Option<(u64, u32)> {
        Some((self.needs.expire?.as_secs(), self.buckets?))
    }

    pub fn shell(&self) -> String {
        let Self { kind, fpp, .. } = self;
        let mut size = String::new();
        if kind.can(Ability::Insert) {
            size += &format!(" --capacity {}", self.capacity);
        }
        if let Some((window, buckets)) = self.needs.expire.zip(self.buckets) {
            size += &format!(
                " --window {} --buckets {buckets}",
                quantity::duration(window)
            );
        }
        format!("bloomline build keys.txt --kind {kind}{size} --fpp {fpp:?} -o keys.bloom")
    }

    pub fn rust(&self) -> String {
        let Self {
            kind,
            capacity,
            fpp,
            needs,
            ..
        } = self;
        let new = |name: &str| format!("bloomline::{name}Filter::new({capacity}, {fpp:?})?");
        let filter = match (kind, self.window()) {
            _ if !kind.can(Ability::Insert) => {
                format!("bloomline::{kind:?}Filter::from_keys(keys, {fpp:?})?")
            }
            (_, Some((seconds, buckets))) => format!(
                "bloomline::RotatingFilter::builder({capacity}).fpp({fpp:?}).buckets({buckets})\
                 .window(std::time::Duration::from_secs({seconds})).build()?"
            ),
            (FilterKind::Blocked, _) if needs.threads => new("Concurrent"),
            (FilterKind::Word, _) if needs.threads => new("ConcurrentWord"),
            (FilterKind::Cuckoo, _) if needs.threads => new("ConcurrentCuckoo"),
            _ if needs.threads => format!("std::sync::RwLock::new({})", new(&format!("{kind:?}"))),
            _ => return format!("let mut filter = {};", new(&format!("{kind:?}"))),
        };
        format!("let filter = {filter};")
    }

    pub fn python(&self) -> String {
        let Self {
            kind,
            capacity,
            fpp,
            ..
        } = self;
        let start = match kind.can(Ability::Insert) {
            true => format!("({capacity}"),
            false => ".from_keys(keys".to_string(),
        };
        let window = self.window().map_or(String::new(), |(seconds, buckets)| {
            format!(", window=datetime.timedelta(seconds={seconds}), buckets={buckets}")
        });
        format!("seen = bloomline.Filter{start}, {fpp:?}, kind=\"{kind}\"{window})")
    }
}
