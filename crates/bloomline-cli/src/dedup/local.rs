//! A filter in this process, which takes new lines while it keeps its rate.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use bloomline::Error;

use super::Seen;
use crate::filter::{LineFilter, Native, Purpose};
use crate::input::{Batch, KeyRule};
use crate::quantity;

pub struct Local<'a> {
    pub filter: Native,
    state: Option<&'a Path>,
}

impl<'a> Local<'a> {
    pub fn new(filter: Native, state: Option<&'a Path>) -> Self {
        Self { filter, state }
    }

    fn refuse<T>(&self) -> Result<T> {
        let capacity = quantity::count(self.filter.store.capacity());
        let cause = format!("is too far over its capacity of {capacity} lines to keep its rate");
        let fpp = self.filter.store.health().fpp;
        // In a tiny filter the rate at the stop varies widely by chance.
        let is_spoilt = fpp > f64::max(5.0 * self.filter.store.target_fpp(), 1e-3);
        match self.state.map(Path::display) {
            _ if self.filter.store.window().is_some() => bail!(
                "the filter {cause}; make a new one, with a --capacity for all the distinct lines \
                 of one window"
            ),
            Some(state) if is_spoilt => bail!(
                "{state} {cause}, and now takes {:.1}% of new lines for repeats; start a new state \
                 from the earlier lines, with `bloomline dedup EARLIER --state NEW >/dev/null`",
                100.0 * fpp
            ),
            None => bail!(
                "the filter {cause}; run again with a larger --capacity, or with none to let it grow"
            ),
            Some(state) => bail!(
                "{state} {cause}; it holds every line printed so far, so go on with \
                 `bloomline query -v OLD | bloomline dedup --state NEW`"
            ),
        }
    }
}

impl Seen for Local<'_> {
    fn rule(&self) -> KeyRule {
        self.filter.rule(Purpose::Write)
    }

    fn end_of_slice(&mut self, batch: &Batch, start: usize, most: u64) -> Result<Option<usize>> {
        let room = match self.filter.store.get_mut()?.room() {
            Err(Error::OverCapacity { .. }) => return self.refuse(),
            room => room?.div_ceil(self.filter.keys_a_line()),
        };
        let room = usize::try_from(room.min(most)).unwrap_or(usize::MAX);
        let last = if batch.len() - start <= room {
            Some(batch.len() - 1)
        } else {
            let mut known = vec![false; batch.len()];
            self.filter.contains(batch, &mut known)?;
            let mut unknown = (start..batch.len()).filter(|&line| !known[line]);
            (known[start..].contains(&false))
                .then(|| unknown.nth(room - 1).unwrap_or(batch.len() - 1))
        };
        Ok(last.map(|last| batch.record_end(last)))
    }

    fn record(&mut self, batch: &Batch, lines: Range<usize>, is_new: &mut [bool]) -> Result<()> {
        self.filter.insert_if_new_in(batch, lines, is_new)
    }
}
