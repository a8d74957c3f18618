//! Lookups in one filter or in several, which then share their round trips.

use std::sync::Arc;

use bloomline::Key;
use bloomline::plumbing::assert_one_answer_each;
use redis::Value;

use super::{Call, Handle, KEYS_PER_ROUND};
use crate::net::{Request, Resend, Router, Transport};
use crate::store::{Name, commands};
use crate::{Error, Result};

/// Keys times filters in one round trip. This bounds the replies, at about 7 MB.
const LOOKUPS_PER_ROUND: usize = 100_000;

/// Why a pass over the keys has to start over.
enum Setback {
    /// The filter at this index missed a shard or its record.
    Missing(usize, Error),
    /// Some of the filters that should not be there are.
    Appeared(Vec<usize>),
}

impl<T: Transport> Handle<T> {
    pub async fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        let mut found = [false];
        self.contains_many(&[key], &mut found).await?;
        Ok(found[0])
    }

    pub async fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) -> Result<()> {
        look_up(
            &self.store.router,
            &mut [self.lookup_call()],
            &[],
            keys,
            found,
        )
        .await
        .map(drop)
    }

    /// Tells in `found` which keys any of `handles` has, and checks on the way that no filter has a
    /// name in `unused`. It gives the indexes of those that do, and then `found` means nothing.
    pub async fn any_contains<K: Key>(
        router: &Router<T>,
        handles: &[Arc<Self>],
        unused: &[Name],
        keys: &[K],
        found: &mut [bool],
    ) -> Result<Vec<usize>> {
        let mut calls: Vec<_> = handles.iter().map(|handle| handle.lookup_call()).collect();
        look_up(router, &mut calls, unused, keys, found).await
    }
}

async fn look_up<T: Transport, K: Key>(
    router: &Router<T>,
    calls: &mut [Call<'_, T>],
    unused: &[Name],
    keys: &[K],
    found: &mut [bool],
) -> Result<Vec<usize>> {
    assert_one_answer_each(keys, found);
    loop {
        match pass(router, calls, unused, keys, found).await? {
            None => return Ok(Vec::new()),
            Some(Setback::Appeared(indexes)) => return Ok(indexes),
            Some(Setback::Missing(index, error)) => calls[index].restart(error).await?,
        }
    }
}

async fn pass<T: Transport, K: Key>(
    router: &Router<T>,
    calls: &[Call<'_, T>],
    mut unused: &[Name],
    keys: &[K],
    found: &mut [bool],
) -> Result<Option<Setback>> {
    found.fill(false);
    let round = (LOOKUPS_PER_ROUND / calls.len().max(1)).clamp(1, KEYS_PER_ROUND);
    for (keys, found) in keys.chunks(round).zip(found.chunks_mut(round)) {
        // Once is enough: a filter that appears later has only keys inserted during this call.
        let read_record = |name: &Name| commands::get(&name.record());
        let mut requests: Vec<Request> = std::mem::take(&mut unused)
            .iter()
            .map(read_record)
            .collect();
        let mut asked = Vec::with_capacity(calls.len());
        for call in calls {
            asked.push(call.generation.ask(&call.handle.store, keys, &mut requests));
        }
        let mut replies = router.send(&requests, Resend::Once).await?;
        for (index, (call, lookups)) in calls.iter().zip(asked).enumerate().rev() {
            if let Err(error) =
                call.generation
                    .answer(&call.handle.store, lookups, &mut replies, found)
            {
                return Ok(Some(Setback::Missing(index, error)));
            }
        }
        let appeared: Vec<_> = (0..replies.len())
            .filter(|&index| replies[index] != Value::Nil)
            .collect();
        if !appeared.is_empty() {
            return Ok(Some(Setback::Appeared(appeared)));
        }
    }
    Ok(None)
}
