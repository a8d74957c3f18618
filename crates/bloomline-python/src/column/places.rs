//! Which values of a column to read.

use std::ops::Range;

pub enum Places {
    Run(Range<usize>),
    Chosen(Vec<usize>),
}

impl Places {
    pub fn len(&self) -> usize {
        match self {
            Self::Run(run) => run.len(),
            Self::Chosen(chosen) => chosen.len(),
        }
    }

    #[inline(always)]
    pub fn map<T>(&self, mut read: impl FnMut(usize) -> T) -> Vec<T> {
        match self {
            Self::Run(run) => run.clone().map(read).collect(),
            Self::Chosen(chosen) => chosen.iter().map(|&place| read(place)).collect(),
        }
    }

    /// `None` if any read fails. Reading on after a failure keeps the loop simple enough to be fast.
    #[inline(always)]
    pub fn try_map<T: Default>(&self, mut read: impl FnMut(usize) -> Option<T>) -> Option<Vec<T>> {
        let mut are_whole = true;
        let values = self.map(|place| {
            let value = read(place);
            are_whole &= value.is_some();
            value.unwrap_or_default()
        });
        are_whole.then_some(values)
    }

    #[inline(always)]
    pub fn try_for_each<E>(&self, visit: impl FnMut(usize) -> Result<(), E>) -> Result<(), E> {
        match self {
            Self::Run(run) => run.clone().try_for_each(visit),
            Self::Chosen(chosen) => chosen.iter().copied().try_for_each(visit),
        }
    }

    /// The same rows of a column that starts at `start`.
    pub fn after(&self, start: usize) -> Self {
        match self {
            Self::Run(run) => Self::Run(run.start + start..run.end + start),
            Self::Chosen(_) => Self::Chosen(self.map(|place| place + start)),
        }
    }

    /// The places that are valid, and the rows that are not.
    #[inline(always)]
    pub fn partition(&self, is_valid: impl Fn(usize) -> bool) -> (Self, Vec<usize>) {
        let (mut places, mut nulls, mut row) = (self.map(|place| place), Vec::new(), 0);
        places.retain(|&place| {
            let keep = is_valid(place);
            if !keep {
                nulls.push(row);
            }
            row += 1;
            keep
        });
        (Self::Chosen(places), nulls)
    }
}
