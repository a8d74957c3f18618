//! The record of which sorts of timestamp a filter holds.

use crate::error::Error;

/// Which sorts of [`Timestamp`](crate::Timestamp) a filter holds, in each part of its keys. The default is none.
///
/// A `DynFilter` records them as it adds keys, and refuses the other sort. The typed filters neither
/// record nor check them, so declare them in [`KeySettings`](crate::KeySettings) for one that
/// others will ask. A merge keeps the record of both filters, or fails if they clash.
///
/// ```
/// use bloomline::TimestampSorts;
///
/// let (date, instant) = (TimestampSorts::LOCAL, TimestampSorts::ZONED);
/// let pairs = date.in_part(0).join(instant.in_part(1))?;
/// assert!(pairs.join(date.in_part(1)).is_err());
/// # Ok::<(), bloomline::Error>(())
/// ```
// A bit for each part that is local, and then one for each that is zoned. As three bytes they leave
// the settings one word long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimestampSorts([u8; 3]);

/// The most that a tuple has.
pub const PARTS: usize = 12;
pub(super) const EVERY_PART: u32 = (1 << PARTS) - 1;
const NAMES: [&str; 2] = ["dates or timestamps with no zone", "timestamps with a zone"];

impl TimestampSorts {
    pub(super) const NONE: Self = Self([0; 3]);
    /// Dates, and timestamps with no zone.
    pub const LOCAL: Self = Self::from_bits(EVERY_PART);
    /// Timestamps with a zone.
    pub const ZONED: Self = Self::from_bits(EVERY_PART << PARTS);

    /// The sorts of a tuple that has these in its part `index`, counted from 0.
    ///
    /// # Panics
    ///
    /// If `index` is 12 or more.
    #[inline(always)]
    pub fn in_part(self, index: usize) -> Self {
        assert!(index < PARTS, "a tuple has at most {PARTS} parts");
        let [local, zoned] = self.parts().map(|parts| u32::from(parts != 0) << index);
        Self::from_bits(local | zoned << PARTS)
    }

    /// The sorts of both, or [`Error::Mismatch`] if some part is only local in one, and only zoned in the other.
    pub fn join(self, other: Self) -> Result<Self, Error> {
        match self.clash(other.alone()) {
            Some(sort) => Err(Error::Mismatch {
                property: "timestamps",
                ours: NAMES[sort].into(),
                theirs: NAMES[1 - sort].into(),
            }),
            None => Ok(self.or(other)),
        }
    }

    /// Passes unless keys have timestamps of one sort where it has only the other.
    #[inline]
    pub(crate) fn check(self, given: Self) -> Result<(), Error> {
        self.clash(given.parts()).map_or(Ok(()), |sort| {
            Err(Error::wrong_key(format_args!(
                "this filter's keys have {}, which {} never match: convert them",
                NAMES[sort],
                NAMES[1 - sort]
            )))
        })
    }

    /// The sort that it has alone in some part where `given` has the other.
    #[inline]
    fn clash(self, given: [u32; 2]) -> Option<usize> {
        (0..2).find(|&sort| self.alone()[sort] & given[1 - sort] != 0)
    }

    #[inline(always)]
    pub(crate) fn or(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() | other.to_bits())
    }

    pub(super) fn parts_with_either(self) -> u32 {
        self.parts()[0] | self.parts()[1]
    }

    #[inline]
    fn alone(self) -> [u32; 2] {
        let [local, zoned] = self.parts();
        [local & !zoned, zoned & !local]
    }

    #[inline(always)]
    fn parts(self) -> [u32; 2] {
        [self.to_bits() & EVERY_PART, self.to_bits() >> PARTS]
    }

    /// Keeps the low 24.
    #[inline(always)]
    pub(super) const fn from_bits(bits: u32) -> Self {
        let [low, middle, high, _] = bits.to_le_bytes();
        Self([low, middle, high])
    }

    #[inline(always)]
    pub(super) fn to_bits(self) -> u32 {
        let [low, middle, high] = self.0;
        u32::from_le_bytes([low, middle, high, 0])
    }
}
