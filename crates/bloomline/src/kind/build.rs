//! How a kind is planned and made, and what it says of itself.

use alloc::vec::Vec;
use core::fmt::Debug;

use super::{Guard, Request, Shape};
use crate::{Error, FilterKind, Health, Kernel, Prehashed};

/// All the keys of a filter to come. The request's capacity is the least that it gets.
pub(crate) struct Collected {
    pub(crate) hashes: Vec<Prehashed>,
    pub(crate) request: Request,
    pub(crate) kernel: Kernel,
}

pub(crate) trait Build: Clone + Send + Sync + 'static {
    /// The parameters that only this kind has.
    type Options: Copy + Debug + Default + Send + Sync;

    fn kind(options: Self::Options) -> FilterKind;

    fn plan(request: Request, options: Self::Options) -> Result<(Shape, Self::Options), Error>;

    fn planned_size(shape: Shape, _: Self::Options) -> u64 {
        shape.size_in_bytes()
    }

    fn planned_fpp(shape: Shape, options: Self::Options, keys: u64) -> f64;

    /// The rate that it is made for.
    fn target_fpp(shape: Shape, options: Self::Options) -> f64 {
        Self::planned_fpp(shape, options, shape.capacity)
    }

    /// An empty one.
    fn create(shape: Shape, options: Self::Options) -> Result<Self, Error>;

    /// One that is sized for `keys`, and holds them.
    fn collect(keys: Collected, options: Self::Options) -> Result<Self, Error>;

    /// The arguments of `create` that make an empty filter like this one.
    fn parameters(&self) -> (Shape, Self::Options);

    fn capacity(&self) -> u64 {
        self.parameters().0.capacity
    }

    fn health(&self) -> Health;

    /// That of the array which limits how many more keys it can take.
    fn health_of_fullest_array(&self) -> Health {
        self.health()
    }

    fn is_empty(&self) -> bool {
        self.health().estimated_keys == 0
    }

    /// Whether a key that it took now would age early.
    #[inline(always)]
    fn awaits_time(&self) -> bool {
        false
    }

    /// Only the checked filter has one.
    #[inline(always)]
    fn guard(&self) -> Option<&Guard> {
        None
    }

    #[inline(always)]
    fn guard_mut(&mut self) -> Option<&mut Guard> {
        None
    }
}
