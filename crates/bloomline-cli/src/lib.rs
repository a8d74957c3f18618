//! The part of the `bloomline` command that this workspace shares. It is no stable API.
#![doc(hidden)]

pub mod list;
