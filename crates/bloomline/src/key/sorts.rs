//! The record of which sorts of timestamp a filter holds.

use crate::error::Error;

/// Which sorts of [`Timestamp`](crate::Timestamp) a filter holds, in each part of its keys. The default is none.
///
/// Python records them as it adds keys, and refuses the other sort. Rust's inserts and lookups
/// neither record nor check them, so declare them in [`KeySettings`](crate::KeySettings) for a
/// filter that Python will ask. A merge keeps the record of both filters, or fails if they clash.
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
const PARTS: usize = 12;
const EVERY_PART: u32 = (1 << PARTS) - 1;

impl TimestampSorts {
    /// Dates, and timestamps with no zone.
    pub const LOCAL: Self = Self::from_bits(EVERY_PART);
    /// Timestamps with a zone.
    pub const ZONED: Self = Self::from_bits(EVERY_PART << PARTS);

    /// The sorts of a tuple that has these in its part `index`, counted from 0.
    ///
    /// # Panics
    ///
    /// If `index` is 12 or more.
    pub fn in_part(self, index: usize) -> Self {
        assert!(index < PARTS, "a tuple has at most {PARTS} parts");
        let [local, zoned] = self.parts().map(|parts| u32::from(parts != 0) << index);
        Self::from_bits(local | zoned << PARTS)
    }

    /// The sorts of a filter that holds the keys of both.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if some part is only local in one, and only zoned in the other.
    pub fn join(self, other: Self) -> Result<Self, Error> {
        let only = |[local, zoned]: [u32; 2]| [local & !zoned, zoned & !local];
        let (ours, theirs) = (only(self.parts()), only(other.parts()));
        let names = ["dates or timestamps with no zone", "timestamps with a zone"];
        match (0..2).find(|&sort| ours[sort] & theirs[1 - sort] != 0) {
            Some(sort) => Err(Error::Mismatch {
                property: "timestamps",
                ours: names[sort].into(),
                theirs: names[1 - sort].into(),
            }),
            None => Ok(Self::from_bits(self.to_bits() | other.to_bits())),
        }
    }

    fn parts(self) -> [u32; 2] {
        [self.to_bits() & EVERY_PART, self.to_bits() >> PARTS]
    }

    /// Keeps the low 24.
    pub(super) const fn from_bits(bits: u32) -> Self {
        let [low, middle, high, _] = bits.to_le_bytes();
        Self([low, middle, high])
    }

    pub(super) fn to_bits(self) -> u32 {
        let [low, middle, high] = self.0;
        u32::from_le_bytes([low, middle, high, 0])
    }
}
