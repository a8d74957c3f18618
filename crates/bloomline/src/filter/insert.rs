//! The write path. Each kind's own `insert` methods are thin calls to it, except those that take
//! `&self`, which are in `shared.rs`.

use crate::batch::{Answer, Batch, assert_one_answer_each, unwanted};
use crate::kind::Kind;
use crate::{Error, Filter, Key};

impl<K: Kind> Filter<K> {
    /// Adds `key`, to a filter of any kind.
    ///
    /// ```
    /// use bloomline::{Error, Filter, ScalableFilter, kind::Kind};
    ///
    /// fn ban<K: Kind>(filter: &mut Filter<K>, user: u64) -> Result<(), Error> {
    ///     filter.try_insert(&user)
    /// }
    ///
    /// let mut banned = ScalableFilter::new(1000, 0.001)?;
    /// ban(&mut banned, 7)?;
    /// assert!(banned.contains(&7));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A scalable filter fails when it cannot grow: with [`Error::MemoryLimit`] or
    /// [`Error::OutOfMemory`], or with [`Error::FppOutOfReach`] if the next layer's rate would be
    /// below a blocked filter's reach. A cuckoo filter fails with [`Error::Full`] or
    /// [`Error::Repeated`]. A `DynFilter` also has [`Error::WrongKey`] and
    /// [`Error::Unsupported`]. The key is not added, and the filter keeps all it had.
    #[inline(always)]
    pub fn try_insert<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<(), Error> {
        self.write_checked(key)
    }

    /// Adds `key`, and returns whether it tested absent before. `true` is certain; a new key gets
    /// `false` at the false-positive rate.
    ///
    /// # Errors
    ///
    /// As [`try_insert`](Self::try_insert). Past its capacity, a `DynFilter` gives
    /// [`Error::OverCapacity`] before that rate has tripled.
    #[inline(always)]
    pub fn try_insert_if_new<Q: Key + ?Sized>(&mut self, key: &Q) -> Result<bool, Error> {
        self.write_checked(key)
    }

    /// Adds all of `keys`, overlapping their cache misses.
    ///
    /// # Errors
    ///
    /// As [`try_insert`](Self::try_insert). The keys before the first that found no room are added,
    /// except in a cuckoo filter, which then adds none.
    #[inline(always)]
    pub fn try_insert_many<Q: Key>(&mut self, keys: &[Q]) -> Result<(), Error> {
        self.write_many_checked(keys, unwanted(keys.len()))
    }

    /// Sets `out[i]` to whether `keys[i]` was new and added, in order.
    ///
    /// # Errors
    ///
    /// As [`try_insert_many`](Self::try_insert_many). `out` is `false` for the keys that found no room.
    ///
    /// A `DynFilter` gives [`Error::OverCapacity`], and adds none, unless all the new keys fit its
    /// budget. It tries a batch that may not fit on a copy of itself.
    #[inline]
    #[track_caller]
    pub fn try_insert_many_if_new<Q: Key>(
        &mut self,
        keys: &[Q],
        out: &mut [bool],
    ) -> Result<(), Error> {
        assert_one_answer_each(keys, out);
        self.write_many_checked(keys, out)
    }

    #[inline(always)]
    fn write_checked<A: Answer>(&mut self, key: &(impl Key + ?Sized)) -> Result<A, Error> {
        self.admit::<A>(&[key])?;
        let answer = self.write(key).map_err(Into::into)?;
        self.spend(core::slice::from_ref(&answer));
        Ok(answer)
    }

    #[inline(always)]
    fn write_many_checked<A: Answer>(
        &mut self,
        keys: &[impl Key],
        out: &mut [A],
    ) -> Result<(), Error> {
        (self.admit::<A>(keys)).inspect_err(|_| out.fill_with(|| A::keep(false)))?;
        let written = self.write_many(keys, out);
        match (&written, self.bits.guard_mut()) {
            (Err(_), Some(guard)) => guard.forget_count(),
            _ => self.spend(out),
        }
        written.map_err(Into::into)
    }

    #[inline(always)]
    pub(crate) fn write<A: Answer>(&mut self, key: &(impl Key + ?Sized)) -> Result<A, K::Refusal> {
        self.bits.insert_key(self.kernel, &self.hasher, key)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn write_many<A: Answer>(
        &mut self,
        keys: &[impl Key],
        out: &mut [A],
    ) -> Result<(), K::Refusal> {
        let batch = Batch::new(&self.hasher, keys, out);
        if !batch.is_short() || self.bits.undoes_failed_batches() {
            return self.bits.insert_batch(self.kernel, batch);
        }
        self.write_each(keys, out)
    }

    /// As a function of its own, it knows that writing a block changes none of the filter's fields.
    #[inline]
    fn write_each<A: Answer>(
        &mut self,
        keys: &[impl Key],
        out: &mut [A],
    ) -> Result<(), K::Refusal> {
        out.fill_with(|| A::keep(false));
        for (answer, key) in out.iter_mut().zip(keys) {
            *answer = self.write(key)?;
        }
        Ok(())
    }
}
