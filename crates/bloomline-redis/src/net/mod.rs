//! Gets commands to the right server and replies back. Knows nothing of filters.

mod command;
mod router;
mod server;
mod topology;

use std::time::Duration;

use redis::{RedisResult, Value};

pub(crate) use command::{Command, Request};
pub(crate) use router::{Resend, Router};
pub(crate) use server::Endpoint;
pub use server::Server;
pub(crate) use topology::{Node, slot_of};

/// The commands that one node gets in one round trip.
pub(crate) struct Pipeline<'a> {
    pub node: Node,
    pub commands: Vec<&'a Command<'a>>,
}

/// All the I/O there is: the only part that differs between blocking and async.
pub(crate) trait Transport: Default {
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
