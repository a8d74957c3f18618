//! The URL: how it is checked, how nodes are reached by it, and how its password stays private.

use std::fmt;
use std::time::Duration;

use redis::{
    Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, ProtocolVersion, RedisError,
    RedisResult, ServerError,
};

use super::Node;
use crate::{Error, Result};

/// Where Redis is, and how long to wait for it. A URL converts into one.
///
/// The URL is `redis://[[user]:password@]host[:port][/database]` or `unix:///path`. For a cluster
/// it names any one node.
///
/// ```no_run
/// use std::time::Duration;
/// use bloomline_redis::{RedisFilter, Server};
///
/// let server = Server::new("redis://127.0.0.1:6379").timeout(Duration::from_millis(200));
/// let seen = RedisFilter::open(server, "seen")?;
/// # Ok::<(), bloomline_redis::Error>(())
/// ```
#[derive(Clone)]
pub struct Server {
    url: String,
    timeout: Duration,
}

impl Server {
    /// The server at `url`, with a timeout of 5 seconds. The URL is checked when it is used.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            timeout: Duration::from_secs(5),
        }
    }

    /// Sets the longest wait for a connection or a round trip.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl<Url: AsRef<str>> From<Url> for Server {
    fn from(url: Url) -> Self {
        Self::new(url.as_ref())
    }
}

impl From<&Server> for Server {
    fn from(server: &Server) -> Self {
        server.clone()
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

/// A checked [`Server`].
pub(crate) struct Endpoint {
    seed: ConnectionInfo,
    pub timeout: Duration,
}

impl Endpoint {
    pub fn new(Server { url, timeout }: Server) -> Result<Self> {
        if timeout.is_zero() {
            return Err(Error::InvalidArgument(
                "the Redis timeout must be above zero".into(),
            ));
        }
        let invalid = |reason: &dyn fmt::Display| {
            Error::InvalidArgument(format!(
                "invalid Redis URL ({reason}); expected redis://[[user]:password@]host[:port][/database]"
            ))
        };
        if password_spills(&url) {
            return Err(invalid(
                &"write /, ? and # in a password as %2F, %3F and %23",
            ));
        }
        let seed = url
            .as_str()
            .into_connection_info()
            .map_err(|error| invalid(&error))?;
        let tcp = seed.tcp_settings().clone().set_nodelay(true);
        let redis = seed.redis_settings().clone();
        let redis = redis
            .set_protocol(ProtocolVersion::RESP2)
            .set_skip_set_lib_name();
        Ok(Self {
            seed: seed.set_tcp_settings(tcp).set_redis_settings(redis),
            timeout,
        })
    }

    /// A client for `node`, with the URL's credentials and transport security.
    pub fn client(&self, node: &Node) -> RedisResult<Client> {
        Client::open(self.seed.clone().set_addr(self.address(node)))
    }

    /// The node that `source` calls `host:port`. A node that has no name for a peer, or for
    /// itself, leaves the host out, which means the host it was reached at.
    pub fn node_named_by(&self, source: &Node, host: &str, port: u16) -> Node {
        let host = match (host, self.address(source)) {
            ("" | "?", ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. }) => {
                host.into()
            }
            _ => host.into(),
        };
        Node::Member { host, port }
    }

    pub fn connection_error(&self, node: &Node, error: &RedisError) -> Error {
        let address = self.address(node).to_string();
        if error.is_timeout() {
            return Error::Timeout {
                address,
                after: self.timeout,
            };
        }
        let mut cause = error.to_string();
        // A server that does not know AUTH quotes its arguments back.
        if let Some(password) = self.seed.redis_settings().password()
            && !error.is_io_error()
        {
            cause = cause.replace(password, "***");
        }
        Error::Connection { address, cause }
    }

    pub fn server_error(&self, node: &Node, error: &ServerError) -> Error {
        let address = self.address(node).to_string();
        let message = format!("{} {}", error.code(), error.details().unwrap_or_default());
        if error.code() == "OOM" {
            return Error::OutOfMemory { address };
        }
        Error::Refused { address, message }
    }

    fn address(&self, node: &Node) -> ConnectionAddr {
        let mut address = self.seed.addr().clone();
        if let Node::Member {
            host: member,
            port: member_port,
        } = node
        {
            match &mut address {
                ConnectionAddr::TcpTls { host, port, .. } => {
                    (*host, *port) = (member.to_string(), *member_port);
                }
                plain => *plain = ConnectionAddr::Tcp(member.to_string(), *member_port),
            }
        }
        address
    }
}

/// Whether a `/`, `?` or `#` comes before the `@`. A URL parser would take the start of such a
/// password for the host and port, which are shown in errors.
fn password_spills(url: &str) -> bool {
    url.split_once("://")
        .filter(|(scheme, _)| !scheme.ends_with("unix"))
        .and_then(|(_, rest)| rest.rsplit_once('@'))
        .is_some_and(|(credentials, _)| credentials.contains(['/', '?', '#']))
}
