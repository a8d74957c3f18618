//! Union and intersection, and estimates of their sizes.

use libm::round;

use super::fixed::{Fixed, Layout};
use crate::block::Block;
use crate::health::Census;
use crate::kind::Kind;
use crate::sizing::Shape;
use crate::{Error, Filter, Plan};

/// A layout that gives a key the same cells whatever else the filter holds.
pub(crate) trait Intersecting: Layout {
    /// A word of the intersection of two arrays.
    #[inline(always)]
    fn intersect(ours: u64, theirs: u64) -> u64 {
        ours & theirs
    }
}

/// Passes if filters of these plans give every key the same bits, as merging needs.
///
/// # Errors
///
/// [`Error::Mismatch`].
pub fn check_same_placement<A: Kind, B: Kind>(
    ours: &Plan<Filter<A>>,
    theirs: &Plan<Filter<B>>,
) -> Result<(), Error> {
    Error::unless_equal("kind", ours.kind(), theirs.kind())?;
    Error::unless_equal("size", ours.size_in_bytes(), theirs.size_in_bytes())?;
    Error::unless_equal("k", ours.k(), theirs.k())?;
    let (ours, theirs) = (ours.hasher, theirs.hasher);
    Error::unless_secrets_equal("seed", ours.seed(), theirs.seed())?;
    Error::unless_secrets_equal("hash", ours.fingerprint(), theirs.fingerprint())?;
    Error::unless_equal("key settings", ours.settings, theirs.settings)
}

impl<K: Kind> Filter<K> {
    pub(crate) fn check_mergeable<O: Kind>(&self, other: &Filter<O>) -> Result<(), Error> {
        check_same_placement(&self.plan(), &other.plan())
    }
}

impl<L: Layout> Fixed<L> {
    pub(super) fn unite(&mut self, other: &Self) -> Result<(), Error> {
        other.check_union(self.shape, |index| self.blocks[index])?;
        self.merge(other, L::unite);
        Ok(())
    }

    /// Passes unless adding its keys to an array that keeps its rate would break that rate.
    pub(super) fn check_union(
        &self,
        mut shape: Shape,
        block: impl Fn(usize) -> Block,
    ) -> Result<(), Error> {
        shape.capacity = shape.capacity.max(self.shape.capacity);
        let united = |index: usize| block(index).zip_with(&self.blocks[index], |a, b| a | b);
        if L::breaks_rate(shape, united) && !L::breaks_rate(shape, &block) {
            let (kind, capacity) = (L::KIND, shape.capacity);
            return Err(Error::MergeBreaksRate { kind, capacity });
        }
        Ok(())
    }

    pub(super) fn intersect(&mut self, other: &Self)
    where
        L: Intersecting,
    {
        self.merge(other, L::intersect);
    }

    fn merge(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) {
        for (ours, theirs) in self.blocks.iter_mut().zip(&*other.blocks) {
            *ours = ours.zip_with(theirs, &combine);
        }
    }
}

impl<L: Layout> Filter<Fixed<L>> {
    /// Adds every key of `other`. Give both the capacity that their union needs.
    ///
    /// ```
    /// let mut monday = bloomline::BlockedFilter::new(1000, 0.001)?;
    /// let mut tuesday = monday.clone();
    /// monday.insert("ada");
    /// tuesday.insert("grace");
    /// monday.union(&tuesday)?;
    /// assert!(monday.contains("ada") && monday.contains("grace"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if they differ in size, k, seed or key settings, and
    /// [`Error::MergeBreaksRate`] if the union would break its rate. `self` is then unchanged.
    pub fn union(&mut self, other: &Self) -> Result<(), Error> {
        self.check_mergeable(other)?;
        self.bits.unite(&other.bits)
    }
}

impl<L: Intersecting> Filter<Fixed<L>> {
    /// Keeps the keys that are also in `other`.
    ///
    /// A key that was in only one of them stays at the other's false-positive rate, so the result
    /// passes more than a filter built from the common keys would.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union).
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        self.check_mergeable(other)
            .map(|()| self.bits.intersect(&other.bits))
    }

    /// About how many distinct keys the two hold between them. It changes and allocates nothing.
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union).
    pub fn estimated_union(&self, other: &Self) -> Result<u64, Error> {
        self.check_mergeable(other)?;
        let (ours, theirs) = (&self.bits.blocks, &other.bits.blocks);
        let census = Census::take(ours.len() as u64, L::CELLS_PER_BLOCK, |index| {
            L::cells_in_use(&ours[index].zip_with(&theirs[index], |a, b| a | b))
        });
        Ok(round(census.keys(self.k())) as u64)
    }

    /// About how many keys are in both. Its error is that of the union's size, so a small overlap
    /// of large sets is lost in it.
    ///
    /// ```
    /// let mut march = bloomline::BlockedFilter::new(100_000, 0.01)?;
    /// let mut april = march.clone();
    /// march.extend(0..60_000);
    /// april.extend(40_000..100_000);
    /// assert!(march.estimated_overlap(&april)?.abs_diff(20_000) < 500);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`union`](Self::union).
    pub fn estimated_overlap(&self, other: &Self) -> Result<u64, Error> {
        let union = self.estimated_union(other)?;
        Ok((self.estimated_union(self)? + other.estimated_union(other)?).saturating_sub(union))
    }
}
