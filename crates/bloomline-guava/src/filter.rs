//! The filter, and its calls for one key.

use std::sync::atomic::Ordering::Relaxed;
use std::{any, fmt};

use crate::bits::Bits;
use crate::probe::Sequence;
use crate::{Error, Funnel, Health, NoFunnel, Plan, Strategy};

/// A Bloom filter that matches Guava's `BloomFilter` bit for bit.
///
/// `F` is its [`Funnel`], or [`NoFunnel`]. Inserts are lock-free and take `&self`, so threads can
/// share a filter as it is.
///
/// ```
/// use bloomline_guava::{GuavaFilter, LongFunnel};
///
/// let ids = GuavaFilter::new(LongFunnel, 1_000, 0.01)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| ids.insert(&1));
///     scope.spawn(|| ids.insert(&2));
/// });
/// assert!(ids.contains(&1) && ids.contains(&2));
/// # Ok::<(), bloomline_guava::Error>(())
/// ```
#[derive(Clone)]
pub struct GuavaFilter<F> {
    pub(crate) funnel: F,
    pub(crate) bits: Bits,
}

impl Plan {
    /// Allocates an empty filter.
    ///
    /// # Errors
    ///
    /// Fails if the memory cannot be had.
    pub fn build<F>(self, funnel: F) -> Result<GuavaFilter<F>, Error> {
        Bits::zeroed(self).map(|bits| GuavaFilter { funnel, bits })
    }
}

impl<F: Funnel> GuavaFilter<F> {
    /// Inserts `key`.
    #[inline]
    pub fn insert(&self, key: &F::Key) {
        self.insert_if_new(key);
    }

    /// Inserts `key` and tells whether that set a bit, as Guava's `put` does.
    ///
    /// As in Guava, threads that race to insert one key may each get `true`.
    ///
    /// ```
    /// # use bloomline_guava::{GuavaFilter, StringFunnel};
    /// let seen = GuavaFilter::new(StringFunnel, 1_000, 0.01)?;
    /// assert!(seen.insert_if_new("a"));
    /// assert!(!seen.insert_if_new("a"));
    /// # Ok::<(), bloomline_guava::Error>(())
    /// ```
    #[inline]
    pub fn insert_if_new(&self, key: &F::Key) -> bool {
        self.bits.insert(self.sequence(key))
    }

    /// Guava's `mightContain`: `true` may be a false positive, and `false` is certain with the right
    /// [funnel](crate#funnels) and undamaged bits.
    #[inline]
    pub fn contains(&self, key: &F::Key) -> bool {
        self.bits.contains(self.sequence(key))
    }

    #[inline]
    pub(crate) fn sequence(&self, key: &F::Key) -> Sequence {
        self.bits.prober.start(self.funnel.digest(key))
    }
}

impl<F> GuavaFilter<F> {
    /// Guava's `create`: an empty filter for `capacity` keys at a false-positive probability of
    /// `fpp`. For another strategy or k, start from a [`Plan`].
    ///
    /// # Errors
    ///
    /// Those of [`Plan::new`] and [`Plan::build`].
    pub fn new(funnel: F, capacity: u64, fpp: f64) -> Result<Self, Error> {
        Plan::new(capacity, fpp)?.build(funnel)
    }

    /// Guava's `putAll`: adds every key of `other`.
    ///
    /// ```
    /// # use bloomline_guava::{GuavaFilter, StringFunnel};
    /// let week = GuavaFilter::new(StringFunnel, 1_000, 0.01)?;
    /// let monday = week.plan().build(StringFunnel)?;
    /// monday.insert("a");
    /// week.union(&monday)?;
    /// assert!(week.contains("a"));
    /// # Ok::<(), bloomline_guava::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Refuses a filter with another plan or funnel, and changes nothing.
    pub fn union(&self, other: &Self) -> Result<(), Error>
    where
        F: PartialEq,
    {
        let (ours, theirs) = (self.plan(), other.plan());
        if ours != theirs {
            return Err(Error::PlanMismatch { ours, theirs });
        }
        if self.funnel != other.funnel {
            return Err(Error::FunnelMismatch);
        }
        self.bits.merge(&other.bits);
        Ok(())
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        for word in self.bits.words() {
            word.store(0, Relaxed);
        }
    }

    /// Guava's estimates of the key count and the false-positive probability. Reads every word.
    pub fn health(&self) -> Health {
        let set_bits = self.bits.values().map(|word| u64::from(word.count_ones()));
        Health::new(self.plan(), set_bits.sum())
    }

    /// The strategy, k and size. Filters built from it merge with this one.
    #[inline]
    pub fn plan(&self) -> Plan {
        self.bits.plan
    }

    /// How a key's hash becomes bit positions.
    pub fn strategy(&self) -> Strategy {
        self.plan().strategy()
    }

    /// How many bits a key sets.
    #[inline]
    pub fn k(&self) -> u32 {
        self.plan().k()
    }

    /// The size of the bit array.
    pub fn size_in_bytes(&self) -> usize {
        size_of_val(self.bits.words())
    }
}

impl GuavaFilter<NoFunnel> {
    /// Names the funnel that the filter's keys went through. Nothing is copied.
    pub fn with_funnel<F: Funnel>(self, funnel: F) -> GuavaFilter<F> {
        let bits = self.bits;
        GuavaFilter { funnel, bits }
    }
}

impl<F: PartialEq> PartialEq for GuavaFilter<F> {
    fn eq(&self, other: &Self) -> bool {
        self.funnel == other.funnel
            && self.plan() == other.plan()
            && self.bits.values().eq(other.bits.values())
    }
}

impl<F: Eq> Eq for GuavaFilter<F> {}

impl<F> fmt::Debug for GuavaFilter<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GuavaFilter")
            .field("funnel", &any::type_name::<F>())
            .field("plan", &self.plan())
            .finish_non_exhaustive()
    }
}
