//! What a contender is asked to build, and what it gives back.

use anyhow::Result;

use super::adapter::{Adapter, Subject};
use super::models;

/// How large to make a filter.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// Ask the library for this FPP.
    Fpp(f64),
    /// Give it this much memory.
    BitsPerKey(f64),
}

impl Size {
    /// The FPP or the bits per key.
    pub fn value(self) -> f64 {
        let (Self::Fpp(value) | Self::BitsPerKey(value)) = self;
        value
    }
}

/// The filter that is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The keys that it is to hold.
    pub capacity: u64,
    /// How large it is.
    pub size: Size,
    /// One of [`Contender::layouts`](super::Contender::layouts).
    pub layout: usize,
}

impl Spec {
    /// In the contender's first layout.
    pub fn new(capacity: u64, size: Size) -> Self {
        Self {
            capacity,
            size,
            layout: 0,
        }
    }

    /// Total bits, for a library that takes no FPP. `model` gives its FPP from bits per key.
    pub(super) fn bits(&self, model: impl Fn(f64) -> f64) -> u64 {
        let bits_per_key = match self.size {
            Size::Fpp(fpp) => models::bits_per_key_for(fpp, model),
            Size::BitsPerKey(bits) => bits,
        };
        (bits_per_key * self.capacity as f64).ceil() as u64
    }
}

/// A filter, or `None` if the contender can't be made to that [`Spec`].
pub type Built = Result<Option<Box<dyn Subject>>>;

pub(super) fn built(adapter: impl Adapter) -> Built {
    Ok(Some(Box::new(adapter)))
}
