//! What reading tells its caller on the way.

/// Called from the reading thread.
#[derive(Clone, Copy)]
pub struct Watcher {
    pub warn: fn(&str),
    /// Takes the length of each read, before unpacking.
    pub advance: fn(u64),
}

/// The start of some input, quoted and escaped so that it cannot drive the terminal.
pub fn excerpt(bytes: &[u8]) -> String {
    const SHOWN: usize = 60;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    format!("{start:?}{}", if bytes.len() > SHOWN { "..." } else { "" })
}
