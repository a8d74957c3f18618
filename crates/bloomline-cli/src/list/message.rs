//! What reading tells its caller on the way.

use std::fmt::Display;

/// Called from the reading thread. The default ignores everything.
#[derive(Clone, Copy)]
pub struct Watcher {
    pub warn: fn(&str),
    /// Takes the length of each read, before unpacking.
    pub advance: fn(u64),
}

impl Default for Watcher {
    fn default() -> Self {
        Self {
            warn: |_| {},
            advance: |_| {},
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Comments,
    Decomposed,
    EmptyKeys,
    Encoding,
    Layout,
    LineEnds,
    RewrittenNumber,
    Spaces,
}

/// Lets through one warning on each topic.
pub struct Warnings {
    warn: fn(&str),
    given: Vec<Topic>,
}

impl Warnings {
    pub fn new(watcher: Watcher) -> Self {
        Self {
            warn: watcher.warn,
            given: Vec::new(),
        }
    }

    pub fn is_open(&self, topic: Topic) -> bool {
        !self.given.contains(&topic)
    }

    pub fn give(&mut self, topic: Topic, place: impl Display, message: impl Display) {
        if self.is_open(topic) {
            self.given.push(topic);
            (self.warn)(&format!("{place}: {message}"));
        }
    }
}

/// The start of some input, quoted and escaped so that it cannot drive the terminal.
pub fn excerpt(bytes: &[u8]) -> String {
    const SHOWN: usize = 60;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    format!("{start:?}{}", if bytes.len() > SHOWN { "..." } else { "" })
}
