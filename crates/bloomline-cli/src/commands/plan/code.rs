//! The line of shell, Rust or Python that makes a planned filter.

use bloomline::{Ability, FilterKind};

use super::choice::Needs;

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
}

impl Code<'_> {
    /// By default in shell, unless only a program has what is needed.
    pub fn line(&self, language: Option<Language>) -> String {
        match language {
            Some(Language::Python) => self.python(),
            Some(Language::Rust) => self.rust(),
            None if self.needs.threads => self.rust(),
            Some(Language::Shell) | None => self.shell().unwrap_or_else(|| self.rust()),
        }
    }

    /// The command makes no rotating filter.
    pub fn shell(&self) -> Option<String> {
        let Self {
            kind,
            capacity,
            fpp,
            ..
        } = self;
        let capacity = match kind {
            _ if kind.can(Ability::Expire) => return None,
            _ if kind.can(Ability::Insert) => format!(" --capacity {capacity}"),
            _ => String::new(),
        };
        Some(format!(
            "bloomline build keys.txt --kind {kind}{capacity} --fpp {fpp:?} -o keys.bloom"
        ))
    }

    pub fn rust(&self) -> String {
        let Self {
            kind,
            capacity,
            fpp,
            needs,
        } = self;
        let new = |name: &str| format!("bloomline::{name}Filter::new({capacity}, {fpp:?})?");
        let filter = match (kind, needs.expire) {
            _ if !kind.can(Ability::Insert) => {
                format!("bloomline::{kind:?}Filter::from_keys(keys, {fpp:?})?")
            }
            (_, Some(window)) => format!(
                "bloomline::RotatingFilter::builder({capacity}).fpp({fpp:?})\
                 .window(std::time::Duration::from_secs({})).build()?",
                window.as_secs()
            ),
            (FilterKind::Blocked, _) if needs.threads => new("Concurrent"),
            (FilterKind::Word, _) if needs.threads => new("ConcurrentWord"),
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
            needs,
        } = self;
        let start = match kind.can(Ability::Insert) {
            true => format!("({capacity}"),
            false => ".from_keys(keys".to_string(),
        };
        let window = needs.expire.map_or(String::new(), |window| {
            format!(", window=datetime.timedelta(seconds={})", window.as_secs())
        });
        format!("seen = bloomline.Filter{start}, {fpp:?}, kind=\"{kind}\"{window})")
    }
}
