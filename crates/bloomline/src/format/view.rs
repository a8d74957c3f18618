//! Filters that are read in place, in bytes that belong to someone else.

#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
#[cfg(target_has_atomic = "ptr")]
use core::{ops::RangeBounds, panic::AssertUnwindSafe};

use super::CHECKSUM_BYTES;
use super::header::Header;
use super::read::check_bits;
use crate::kind::{AnyKind, Viewable};
use crate::storage::Blocks;
use crate::{BlockedFilter, Error, Filter};

/// A saved filter, read where its bytes lie. It derefs to the filter, for every `&self` method;
/// `clone` thus gives an owned copy.
///
/// The bytes may have any alignment, but at a multiple of 64 each block is one cache line and not
/// two. Concurrent and rotating filters have no view, as they insert through `&self`; a saved
/// concurrent filter is a blocked one.
///
/// ```
/// use bloomline::{BlockedFilter, BlockedView};
///
/// let mut file = b"rows of data".to_vec();
/// let footer = file.len();
/// file.extend(BlockedFilter::from_keys(["ada", "grace"], 0.01)?.to_bytes());
///
/// let keys = BlockedView::from_bytes(&file[footer..])?;
/// assert!(keys.contains("ada"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct View<'a, F> {
    /// Lent only by `&`, so that its blocks cannot outlive the view.
    filter: F,
    all_blocks: Blocks,
    checksum: [u8; CHECKSUM_BYTES],
    bytes: PhantomData<&'a [u8]>,
    /// Never touched, only dropped.
    #[cfg(target_has_atomic = "ptr")]
    owner: Option<AssertUnwindSafe<Arc<dyn Send + Sync + 'a>>>,
}

/// A [`View`] of a [`BlockedFilter`].
pub type BlockedView<'a> = View<'a, BlockedFilter>;

impl<'a, K: AnyKind + Viewable> View<'a, Filter<K>> {
    /// Borrows the filter that is all of `bytes`, and checks all of it. It copies no bits, and
    /// allocates nothing but a scalable or static filter's list of layers.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        let view = Self::from_bytes_unverified(bytes)?;
        view.verify().map(|()| view)
    }

    /// The same in constant time: it checks the header and the length, and leaves the bits to
    /// [`verify`](Self::verify). Until then, a damaged bit can hide a key.
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self, Error> {
        // SAFETY: the view keeps the borrow.
        unsafe { Self::over(bytes) }
    }

    /// Like [`from_bytes`](Self::from_bytes) for `range` of what `owner` holds, such as a `Bytes`, an
    /// `Arc<[u8]>` or a memory map. The view keeps `owner`, in one small allocation. A `range`
    /// that is not within the bytes gives [`Error::Truncated`].
    ///
    /// ```
    /// use bloomline::{BlockedFilter, BlockedView};
    /// use std::sync::Arc;
    ///
    /// struct OpenFile {
    ///     data: Arc<[u8]>,
    ///     keys: BlockedView<'static>,
    /// }
    ///
    /// let footer = BlockedFilter::from_keys(["ada"], 0.01)?.to_bytes();
    /// let data: Arc<[u8]> = [&b"rows"[..], &footer].concat().into();
    /// let file = OpenFile { keys: BlockedView::from_owner(data.clone(), 4..)?, data };
    /// assert!(file.keys.contains("ada") && file.data.starts_with(b"rows"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[cfg(target_has_atomic = "ptr")]
    pub fn from_owner(
        owner: impl AsRef<[u8]> + Send + Sync + 'a,
        range: impl RangeBounds<usize>,
    ) -> Result<Self, Error> {
        let view = Self::from_owner_unverified(owner, range)?;
        view.verify().map(|()| view)
    }

    /// The same, with the checks of [`from_bytes_unverified`](Self::from_bytes_unverified).
    #[cfg(target_has_atomic = "ptr")]
    pub fn from_owner_unverified(
        owner: impl AsRef<[u8]> + Send + Sync + 'a,
        range: impl RangeBounds<usize>,
    ) -> Result<Self, Error> {
        let owner = Arc::new(owner);
        let range = (range.start_bound().cloned(), range.end_bound().cloned());
        let bytes = (*owner).as_ref().get(range).ok_or(Error::Truncated)?;
        // SAFETY: this borrow could last as long as the owner, which stays put behind the `Arc` and
        // which nothing else reaches until the view drops it.
        let mut view = unsafe { Self::over(bytes)? };
        view.owner = Some(AssertUnwindSafe(owner));
        Ok(view)
    }

    /// # Safety
    ///
    /// `bytes` must stay where and as they are for as long as the view is used.
    unsafe fn over(bytes: &[u8]) -> Result<Self, Error> {
        let header = Header::parse(bytes)?;
        let body = bytes[header.size()..].split_last_chunk();
        let (all_blocks, &checksum) = body.ok_or(Error::Truncated)?;
        let all_blocks = bytemuck::cast_slice(all_blocks.as_chunks::<64>().0);
        // SAFETY: by the caller's promise, as these blocks never leave the view.
        let borrow = |blocks| unsafe { Blocks::borrowed(blocks) };
        let mut rest = all_blocks;
        let next_array = |count| {
            let blocks = rest.split_off(..count as usize);
            blocks.map(borrow).ok_or(Error::Truncated)
        };
        Ok(Self {
            filter: Filter::assemble(&header, Some(bytes.len() as u64), next_array)?,
            all_blocks: borrow(all_blocks),
            checksum,
            bytes: PhantomData,
            #[cfg(target_has_atomic = "ptr")]
            owner: None,
        })
    }
}

impl<F> View<'_, F> {
    /// Checks the bits against their checksum.
    pub fn verify(&self) -> Result<(), Error> {
        check_bits(crc32fast::hash(self.all_blocks.bytes()), self.checksum)
    }
}

impl<F> Deref for View<'_, F> {
    type Target = F;

    #[inline]
    fn deref(&self) -> &F {
        &self.filter
    }
}

impl<F: fmt::Debug> fmt::Debug for View<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.filter).finish()
    }
}
