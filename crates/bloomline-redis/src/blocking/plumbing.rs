//! What the `bloomline` command needs beyond the public API. It may change in any release.

use bloomline::Key;

use super::RedisFilter;
use super::transport::{Blocking, run};
use crate::handle::Answers;
use crate::{Result, Server};

/// A `maxmemory-policy` under which a primary could evict a filter, if the server will tell.
pub fn evicting_policy(server: &Server, filter_expires: bool) -> Result<Option<String>> {
    let evicts = |policy: &String| {
        policy.starts_with("allkeys") || filter_expires && policy.starts_with("volatile")
    };
    match run(server.router::<Blocking>()?.eviction_policies()) {
        Err(error) if error.is_denial() => Ok(None),
        policies => Ok(policies?.into_iter().find(evicts)),
    }
}

/// [`RedisFilter::insert_many_if_new`], which also marks in `in_doubt` each key that was sent and
/// got no reply.
pub fn insert_many_if_new(
    filter: &RedisFilter,
    keys: &[impl Key],
    new: &mut [bool],
    in_doubt: &mut [bool],
) -> Result<()> {
    run(filter.0.insert_many(keys, Some(Answers { new, in_doubt })))
}
