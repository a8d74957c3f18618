//! Static filters of more keys than one machine's memory holds. Both ways give the bytes that
//! [`StaticFilter::from_keys`] would, and take a builder of any kind for its rate and its hasher.

use std::path::PathBuf;

use super::{Builder, Filter, StaticFilter};
use crate::kind::ribbon::{Spill, StaticParts};
use crate::kind::{AnyKind, Request, Target, checked_fpp};
use crate::{Error, Kernel, KeyHasher, Prehashed};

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
    /// Refuses a bad fpp or layout before any key is read.
    pub fn new<K: AnyKind>(
        builder: Builder<Filter<K>>,
        directory: impl Into<PathBuf>,
    ) -> Result<Self, Error> {
        builder.checked_request()?;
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

    /// After an error, some of `hashes` are missing.
    pub fn extend(&mut self, hashes: &[Prehashed]) -> Result<(), Error> {
        self.spill.extend(hashes)
    }

    /// Builds on rayon's current pool. `progress` gets the work done and the total, on this thread.
    pub fn build(self, mut progress: impl FnMut(u64, u64)) -> Result<StaticFilter, Error> {
        let bits = self.spill.build(self.request, self.kernel, &mut progress)?;
        Ok(Filter::of(bits, self.hasher, self.kernel))
    }
}

impl StaticParts {
    /// For exactly `distinct` distinct hashes. It allocates nothing.
    pub fn new<K: AnyKind>(builder: Builder<Filter<K>>, distinct: u64) -> Result<Self, Error> {
        Self::plan(builder.request, distinct, builder.hasher, builder.kernel)
    }

    /// Fails unless the parts have as many distinct hashes as were promised.
    pub fn finish(self) -> Result<StaticFilter, Error> {
        let (hasher, kernel) = (self.hasher, self.recipe.kernel);
        Ok(Filter::of(self.join()?, hasher, kernel))
    }
}
