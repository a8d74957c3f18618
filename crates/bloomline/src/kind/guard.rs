//! What the checked filter knows beside its bits.

use crate::KeySorts;

#[derive(Clone, Copy)]
pub(crate) struct Guard {
    /// The record of its keys' sorts. That of their timestamps is in the key settings.
    pub(crate) sorts: KeySorts,
    /// How many more keys de-duplication may take before the bits must be counted again.
    pub(crate) room: u64,
    /// A filter that forgets also keeps the keys that it calls old, so they take room too.
    pub(crate) expires: bool,
    /// `None` if only its bits can tell.
    pub(crate) has_keys: Option<bool>,
    /// Whether its owner took keys out, and so may have meant it to be empty.
    pub(crate) was_emptied: bool,
}

impl Guard {
    /// Call it when the bits changed in a way that was not counted.
    pub(crate) fn forget_count(&mut self) {
        (self.room, self.has_keys) = (0, None);
    }
}
