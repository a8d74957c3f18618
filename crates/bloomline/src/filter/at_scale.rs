//! Static filters of more keys than one machine's memory holds. Both ways give the bytes that
//! [`StaticFilter::from_keys`] would, and take a builder of any kind for its rate and its hasher.

use std::path::PathBuf;
use std::vec::Vec;

use super::ribbon::StaticFilter;
use super::{Builder, Filter};
use crate::error::Error;
use crate::key::{KeyHasher, Prehashed};
use crate::kind::AnyKind;
use crate::kind::ribbon::{Parts, Spill};
use crate::kind::sizing::{Request, Target, checked_fpp};
use crate::simd::Kernel;

/// Takes hashes as they come, within the filter's size plus 400 MiB of memory.
///
/// Past eight million it keeps them in a temporary file with no name, at 8 bytes each.
pub struct StaticSpool {
    spill: Spill,
    request: Request,
    hasher: KeyHasher,
    kernel: Kernel,
}

impl StaticSpool {
    /// # Errors
    ///
    /// If the builder's fpp is not between 0 and 1.
    pub fn new<K: AnyKind>(
        builder: Builder<Filter<K>>,
        directory: impl Into<PathBuf>,
    ) -> Result<Self, Error> {
        if let Target::Fpp(fpp) = builder.request.target {
            checked_fpp(fpp)?;
        }
        Ok(Self {
            spill: Spill::new(directory.into(), 1 << 23),
            request: builder.request,
            hasher: builder.hasher,
            kernel: builder.kernel,
        })
    }

    /// What to hash its keys with.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    /// # Errors
    ///
    /// [`Error::Io`], which names the directory, or [`Error::OutOfMemory`]. Some of `hashes` are then
    /// missing.
    pub fn extend(&mut self, hashes: &[Prehashed]) -> Result<(), Error> {
        self.spill.extend(hashes)
    }

    /// Builds on rayon's current pool. `progress` gets the work done and the total, on this thread.
    pub fn build(self, mut progress: impl FnMut(u64, u64)) -> Result<StaticFilter, Error> {
        let Self { hasher, kernel, .. } = self;
        let bits = self.spill.build(self.request, kernel, &mut progress)?;
        Ok(Filter {
            bits,
            hasher,
            kernel,
        })
    }
}

/// Splits a build into parts of about 130,000 keys, which any process can build, and joins them.
pub struct StaticParts {
    parts: Parts,
    hasher: KeyHasher,
    kernel: Kernel,
}

impl StaticParts {
    /// For exactly `distinct` distinct hashes. It allocates nothing.
    pub fn new<K: AnyKind>(builder: Builder<Filter<K>>, distinct: u64) -> Result<Self, Error> {
        let Builder { hasher, kernel, .. } = builder;
        let parts = Parts::new(builder.request, distinct, &hasher, kernel)?;
        Ok(Self {
            parts,
            hasher,
            kernel,
        })
    }

    /// What to hash its keys with.
    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    /// The number of parts.
    pub fn count(&self) -> u64 {
        self.parts.count()
    }

    /// The index of the part that has `hash`. It does not rise with the hash.
    pub fn part_of(&self, hash: Prehashed) -> u64 {
        self.parts.part_of(hash)
    }

    /// A part's bytes, from all of its hashes, which may repeat and come in any order.
    ///
    /// # Errors
    ///
    /// If there is no such part, or a hash belongs to another.
    pub fn build_part(&self, index: u64, hashes: &[Prehashed]) -> Result<Vec<u8>, Error> {
        self.parts.build_part(index, hashes)
    }

    /// Adds a part, in rising order. One with no keys may be left out.
    ///
    /// # Errors
    ///
    /// If it is damaged, out of order, or built for another filter.
    pub fn push(&mut self, part: &[u8]) -> Result<(), Error> {
        self.parts.push(part)
    }

    /// # Errors
    ///
    /// If the parts do not have as many distinct hashes as were promised.
    pub fn finish(self) -> Result<StaticFilter, Error> {
        let Self { hasher, kernel, .. } = self;
        let bits = self.parts.finish()?;
        Ok(Filter {
            bits,
            hasher,
            kernel,
        })
    }
}
