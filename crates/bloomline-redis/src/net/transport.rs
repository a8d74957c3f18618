//! What the blocking and async clients must each supply, and the rules that both follow.

use std::time::{Duration, Instant};

use redis::{RedisResult, Value};

use super::command::Command;
use super::endpoint::Endpoint;
use super::topology::Node;

/// Half of the shortest `timeout` after which Redis can close an idle connection.
const CHECK_AFTER: Duration = Duration::from_millis(500);
/// Load balancers forget idle connections after some minutes, and may tell neither end. A check
/// would then have to wait out the timeout.
const DISCARD_AFTER: Duration = Duration::from_secs(120);

/// Whether commands may be sent again when a connection drops, and so may run twice.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resend {
    Once,
    Never,
}

/// What to do with a connection that has been idle.
pub(crate) enum Reuse {
    AtOnce,
    /// The commands get only one try, which must not be spent on finding the connection closed.
    AfterPing,
    Never,
}

/// The commands that one node gets in one round trip.
pub(crate) struct Pipeline<'a> {
    pub node: Node,
    pub commands: Vec<&'a Command<'a>>,
    pub resend: Resend,
}

impl Pipeline<'_> {
    pub fn reuse(&self, last_used: Instant) -> Reuse {
        match last_used.elapsed() {
            idle if idle > DISCARD_AFTER => Reuse::Never,
            idle if idle > CHECK_AFTER && self.resend == Resend::Never => Reuse::AfterPing,
            _ => Reuse::AtOnce,
        }
    }
}

/// All the I/O there is: the only part that differs between blocking and async.
pub(crate) trait Transport: Default + Send + Sync + 'static {
    /// Sends every pipeline before waiting for any, and gives each one's replies, in order.
    /// A server's error is a reply; `Err` means that the connection failed.
    async fn exchange(
        &self,
        endpoint: &Endpoint,
        pipelines: &[Pipeline<'_>],
    ) -> Vec<RedisResult<Vec<Value>>>;

    /// Makes the next exchange with `node` connect anew.
    fn disconnect(&self, node: &Node);

    async fn sleep(duration: Duration);
}
