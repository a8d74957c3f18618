//! The code that makes a planned filter, in each language.

use std::time::Duration;

use bloomline::{Ability, FilterKind};

use super::sizing::Sizing;
use crate::quantity;

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum Language {
    Shell,
    Rust,
    Python,
    #[value(aliases = ["c++", "c"])]
    Cpp,
    Java,
}

impl Language {
    pub fn has(self, kind: FilterKind) -> bool {
        !matches!(self, Self::Java) || matches!(kind, FilterKind::Blocked | FilterKind::Word)
    }

    /// Whether its threads share that kind without one lock around it.
    pub fn shares(self, kind: FilterKind) -> bool {
        match self {
            Self::Shell | Self::Python => false,
            Self::Rust => shared_type(kind).is_some(),
            Self::Cpp => kind == FilterKind::Blocked,
            Self::Java => self.has(kind),
        }
    }
}

fn shared_type(kind: FilterKind) -> Option<&'static str> {
    match kind {
        FilterKind::Blocked => Some("Concurrent"),
        FilterKind::Word => Some("ConcurrentWord"),
        FilterKind::Cuckoo => Some("ConcurrentCuckoo"),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct Code {
    kind: FilterKind,
    /// None if it is built from its keys.
    capacity: Option<u64>,
    fpp: f64,
    window: Option<(Duration, u32)>,
    threads: bool,
}

impl Code {
    pub fn new(Sizing { plan, fpp }: Sizing, window: Option<Duration>, threads: bool) -> Self {
        Self {
            kind: plan.kind(),
            capacity: plan.kind().can(Ability::Insert).then(|| plan.capacity()),
            fpp,
            window: window.zip(plan.buckets()),
            threads,
        }
    }

    pub fn line(self, language: Language) -> Option<String> {
        language.has(self.kind).then(|| match language {
            Language::Shell => self.shell(),
            Language::Rust => self.rust(),
            Language::Python => self.python(),
            Language::Cpp => self.cpp(),
            Language::Java => self.java(),
        })
    }

    fn shell(self) -> String {
        let Self { kind, fpp, .. } = self;
        let mut flags = format!("--kind {kind}");
        flags.extend(self.capacity.map(|keys| format!(" --capacity {keys}")));
        if let Some((window, buckets)) = self.window {
            flags += &format!(
                " --window {} --buckets {buckets}",
                quantity::duration(window)
            );
        }
        format!("bloomline build keys.txt {flags} --fpp {fpp:?} -o keys.bloom")
    }

    fn rust(self) -> String {
        let Self { kind, fpp, .. } = self;
        let Some(capacity) = self.capacity else {
            return format!("let filter = bloomline::{kind:?}Filter::from_keys(keys, {fpp:?})?;");
        };
        let new = |name: &str| format!("bloomline::{name}Filter::new({capacity}, {fpp:?})?");
        let plain = new(&format!("{kind:?}"));
        let filter = match (self.window, shared_type(kind)) {
            (Some((window, buckets)), _) => format!(
                "bloomline::RotatingFilter::builder({capacity}).fpp({fpp:?}).buckets({buckets})\
                 .window(std::time::Duration::from_secs({})).build()?",
                window.as_secs()
            ),
            _ if !self.threads => return format!("let mut filter = {plain};"),
            (_, Some(name)) => new(name),
            _ => format!("std::sync::RwLock::new({plain})"),
        };
        format!("let filter = {filter};")
    }

    fn python(self) -> String {
        let Self { kind, fpp, .. } = self;
        let start = (self.capacity).map_or(".from_keys(keys".into(), |keys| format!("({keys}"));
        let mut options = format!("kind=\"{kind}\"");
        if let Some((window, buckets)) = self.window {
            let seconds = window.as_secs();
            options +=
                &format!(", window=datetime.timedelta(seconds={seconds}), buckets={buckets}");
        }
        format!("seen = bloomline.Filter{start}, {fpp:?}, {options})")
    }

    fn cpp(self) -> String {
        let Self { kind, fpp, .. } = self;
        let start =
            (self.capacity).map_or("from_keys(keys".into(), |keys| format!("create({keys}"));
        let mut options = format!("kind={kind}");
        if let Some((window, buckets)) = self.window {
            options += &format!(", window={}, buckets={buckets}", window.as_secs());
        }
        let share = if self.threads { " seen.share();" } else { "" };
        format!("auto seen = bloomline::Filter::{start}, {fpp:?}, \"{options}\");{share}")
    }

    fn java(self) -> String {
        let (fpp, kind) = (self.fpp, self.kind.to_string().to_uppercase());
        let capacity = self.capacity.expect("its kinds take inserts");
        format!(
            "var seen = bloomline.Filter.builder({capacity}L).fpp({fpp:?})\
             .kind(bloomline.Kind.{kind}).build();"
        )
    }
}
