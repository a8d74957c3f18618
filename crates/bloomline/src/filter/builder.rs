//! The ways to size and seed a filter.

use super::plan::Planned;
use crate::kind::{AnyKind, Request, Target};
use crate::{Error, Filter, Kernel, KeyHasher, KeySettings, KeyType, Plan};

/// Collects a filter's parameters. Get one from [`Filter::builder`].
///
/// The size comes from the last of [`fpp`](Self::fpp), [`bits_per_key`](Self::bits_per_key) and
/// [`memory`](Self::memory) that was called, or from an FPP of 1% if none was. Arguments are
/// checked by [`plan`](Self::plan) and [`build`](Self::build).
///
/// ```
/// use bloomline::BlockedFilter;
///
/// let filter = BlockedFilter::builder(1_000_000).memory(2 << 20).seed(7).build()?;
/// assert_eq!(filter.size_in_bytes(), 2 << 20);
/// assert!(filter.plan().fpp() < 0.001);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder<F: Planned> {
    pub(crate) request: Request,
    pub(crate) options: F::Options,
    pub(crate) hasher: KeyHasher,
    pub(crate) kernel: Kernel,
}

impl<K: AnyKind> Filter<K> {
    /// Starts to describe a filter for `capacity` distinct keys.
    pub fn builder(capacity: u64) -> Builder<Self> {
        Builder {
            request: Request {
                capacity,
                target: Target::Fpp(0.01),
                k: None,
                layout: None,
                quick_integers: false,
            },
            hasher: KeyHasher::default(),
            kernel: Kernel::detect(),
            options: K::Options::default(),
        }
    }
}

impl<K: AnyKind> Builder<Filter<K>> {
    /// Takes the least memory that keeps the false-positive probability at or under `fpp`.
    pub fn fpp(mut self, fpp: f64) -> Self {
        self.request.target = Target::Fpp(fpp);
        self
    }

    /// Takes `bits` for each key of the capacity, rounded up to whole 512-bit blocks.
    pub fn bits_per_key(mut self, bits: f64) -> Self {
        self.request.target = Target::BitsPerKey(bits);
        self
    }

    /// Takes as many whole 64-byte blocks as fit in `bytes`.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.request.target = Target::Memory(bytes);
        self
    }

    /// Fixes the bits set for each key: 1 to 16, or to 64 in a classic filter. The default is the
    /// k with the lowest rate. In a cuckoo filter it is a fingerprint's bits, from 8 to 30.
    pub fn k(mut self, k: u32) -> Self {
        self.request.k = Some(k);
        self
    }

    /// Fixes a blocked filter's layout, which says where in its block a key's bits go. Other kinds
    /// have only layout 1.
    ///
    /// Layout 2 is faster, and always has a k of 8. It is the default wherever it needs at most 3% more
    /// memory than layout 1, which is at rates from about 1.3% to 0.04%. With
    /// [`quick_integers`](Self::quick_integers) it is so only from 1,000 keys up. Only filters of one
    /// layout merge.
    ///
    /// ```
    /// use bloomline::BlockedFilter;
    ///
    /// assert_eq!(BlockedFilter::new(100_000, 0.01)?.layout(), 2);
    /// assert_eq!(BlockedFilter::builder(100_000).layout(1).build()?.layout(), 1);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn layout(mut self, layout: u32) -> Self {
        self.request.layout = Some(layout);
        self
    }

    /// Seeds the hash. Only filters with the same seed merge; the default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        let settings = self.hasher.settings;
        self.hasher = KeyHasher::new(seed);
        self.key_settings(settings)
    }

    /// Seeds the hash unpredictably, so that nobody can work out false positives in advance.
    /// Use it when keys come from outside. A saved filter contains its seed.
    ///
    /// It is missing on `wasm32-unknown-unknown`, where `std` has no source of randomness. There,
    /// pass [`seed`](Self::seed) a random number from the host.
    #[cfg(all(
        feature = "std",
        not(all(target_family = "wasm", target_os = "unknown"))
    ))]
    pub fn random_seed(self) -> Self {
        use std::hash::{BuildHasher, RandomState};
        self.seed(RandomState::new().hash_one(0))
    }

    /// Turns on all that `settings` has on. Those of other calls, such as
    /// [`ignore_case`](Self::ignore_case), stay.
    pub fn key_settings(mut self, settings: KeySettings) -> Self {
        let mut earlier = self.hasher.settings;
        if settings.key_type != KeyType::Unspecified {
            earlier.key_type = KeyType::Unspecified;
        }
        let both = KeySettings::from_bits(earlier.to_bits() | settings.to_bits());
        self.hasher.settings = both.unwrap_or(settings);
        self
    }

    /// Declares what the keys are: see [`KeyType`].
    pub fn key_type(mut self, key_type: KeyType) -> Self {
        self.hasher.settings.key_type = key_type;
        self
    }

    /// Makes text that differs only in letter case the same key: see [`KeySettings`].
    pub fn ignore_case(mut self) -> Self {
        self.hasher.settings.ignore_case = true;
        self
    }

    /// Drops the white space around text.
    pub fn trim(mut self) -> Self {
        self.hasher.settings.trim = true;
        self
    }

    /// Makes canonically equivalent Unicode the same key: `é` is `e` followed by U+0301.
    pub fn normalize(mut self) -> Self {
        self.hasher.settings.normalize = true;
        self
    }

    /// Gives integers of up to 64 bits a cheaper hash, which keeps the rate on sequences, strides,
    /// timestamps and other patterned ids.
    ///
    /// Do not use it where an adversary picks the keys: its multipliers are public, so even a
    /// secret seed does little against keys that are made to collide. It is a key setting, so it is
    /// saved with the filter, and only filters that agree on it merge. [`WordFilter`](crate::WordFilter) has an example.
    pub fn quick_integers(mut self) -> Self {
        self.hasher.settings.quick_integers = true;
        self
    }

    /// Forces a kernel in place of the fastest.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.kernel = kernel;
        self
    }

    /// Works out the filter's size, k and rate without allocating it.
    pub fn plan(self) -> Result<Plan<Filter<K>>, Error> {
        let (shape, options) = K::plan(self.checked_request()?, self.options)?;
        Ok(Plan {
            shape,
            options,
            hasher: self.hasher,
            kernel: self.kernel,
        })
    }

    /// The request, with what the hasher adds to it, unless it names a layout that the kind lacks.
    pub(super) fn checked_request(&self) -> Result<Request, Error> {
        match self.request.layout {
            Some(layout) if !K::kind(self.options).has_layout(layout) => Err(Error::invalid(
                "layout",
                "1, or 2 in a blocked filter",
                layout,
            )),
            _ => Ok(Request {
                quick_integers: self.hasher.settings.quick_integers,
                ..self.request
            }),
        }
    }

    /// Plans the filter and creates it, empty.
    pub fn build(self) -> Result<Filter<K>, Error> {
        self.plan()?.build()
    }
}
