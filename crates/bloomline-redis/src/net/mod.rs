//! Gets commands to the right server and replies back. Knows nothing of filters.

mod command;
mod endpoint;
mod router;
mod server;
#[cfg(feature = "tls")]
mod tls;
mod topology;
mod transport;

pub(crate) use command::{Command, Reply, Request};
pub(crate) use endpoint::Endpoint;
pub(crate) use router::Router;
pub use server::Server;
pub(crate) use topology::{Node, slot_of};
pub(crate) use transport::{Pipeline, Resend, Reuse, Transport};
