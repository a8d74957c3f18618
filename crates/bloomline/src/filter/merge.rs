//! Union and intersection, and estimates of their sizes.

use alloc::string::ToString;

use crate::kind::{AnyKind, Fixed, Intersecting, Layout};
use crate::{Ability, Error, Filter, Plan};

/// Passes if filters of these plans give every key the same bits, as merging needs.
pub fn check_same_placement<A: AnyKind, B: AnyKind>(
    ours: &Plan<Filter<A>>,
    theirs: &Plan<Filter<B>>,
) -> Result<(), Error> {
    ours.kind().require(Ability::Union)?;
    theirs.kind().require(Ability::Union)?;
    alike("kind", ours.kind(), theirs.kind())?;
    let (own, other) = (ours.hasher, theirs.hasher);
    // Their values may be secrets, so the error leaves them out.
    alike("seed", own.seed(), other.seed()).or(differ("seed", "", ""))?;
    alike("hash", own.fingerprint(), other.fingerprint()).or(differ("hash", "", ""))?;
    own.settings.timestamps.join(other.settings.timestamps)?;
    // Before the layout, which may differ only because of them.
    alike("key settings", own.settings, other.settings)?;
    alike("layout", ours.layout(), theirs.layout())?;
    alike("size", ours.size_in_bytes(), theirs.size_in_bytes())?;
    alike("k", ours.k(), theirs.k())
}

pub(super) fn alike<T: PartialEq + ToString>(
    property: &'static str,
    ours: T,
    theirs: T,
) -> Result<(), Error> {
    if ours == theirs {
        return Ok(());
    }
    differ(property, ours, theirs)
}

fn differ<T: ToString>(property: &'static str, ours: T, theirs: T) -> Result<(), Error> {
    Err(Error::Mismatch {
        property,
        ours: ours.to_string(),
        theirs: theirs.to_string(),
    })
}

impl<K: AnyKind> Filter<K> {
    pub(crate) fn check_mergeable<O: AnyKind>(&self, other: &Filter<O>) -> Result<(), Error> {
        check_same_placement(&self.plan(), &other.plan())
    }

    /// Lets `merge` combine the bits, if they place keys alike.
    pub(super) fn merge(
        &mut self,
        other: &Self,
        merge: impl FnOnce(&mut K, &K) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.check_mergeable(other)?;
        merge(&mut self.bits, &other.bits)?;
        let sorts = &mut self.hasher.settings.timestamps;
        *sorts = sorts.join(other.hasher.settings.timestamps)?;
        Ok(())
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
    /// [`Error::Mismatch`] if they differ in layout, size, k, seed or key settings, and
    /// [`Error::MergeBreaksRate`] if the union would break its rate. `self` is then unchanged.
    pub fn union(&mut self, other: &Self) -> Result<(), Error> {
        self.merge(other, Fixed::unite)
    }
}

impl<L: Intersecting> Filter<Fixed<L>> {
    /// Keeps the keys that are also in `other`.
    ///
    /// A key that was in only one of them stays at the other's false-positive rate, so the result
    /// passes more than a filter built from the common keys would.
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        self.merge(other, Fixed::intersect)
    }

    /// About how many distinct keys the two hold between them. It changes and allocates nothing.
    pub fn estimated_union(&self, other: &Self) -> Result<u64, Error> {
        self.check_mergeable(other)?;
        let (ours, theirs) = (&self.bits.blocks, &other.bits.blocks);
        let united = |index: usize| ours[index].zip_with(&theirs[index], |a, b| a | b);
        Ok(libm::round(L::keys_in(self.bits.shape, united)) as u64)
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
    pub fn estimated_overlap(&self, other: &Self) -> Result<u64, Error> {
        let union = self.estimated_union(other)?;
        Ok((self.estimated_union(self)? + other.estimated_union(other)?).saturating_sub(union))
    }
}
