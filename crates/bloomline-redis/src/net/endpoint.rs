//! The URL: how it is checked, how nodes are reached by it, and how its password stays private.

use std::fmt;
use std::time::Duration;

use redis::{
    Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, ProtocolVersion, RedisError,
    RedisResult, ServerError,
};

use super::topology::Node;
use crate::{Error, Result};

/// A checked URL and timeout.
pub(crate) struct Endpoint {
    seed: ConnectionInfo,
    pub timeout: Duration,
}

impl Endpoint {
    pub fn new(url: &str, timeout: Duration) -> Result<Self> {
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
        if password_spills(url) {
            return Err(invalid(
                &"write /, ? and # in a password as %2F, %3F and %23",
            ));
        }
        let seed = url.into_connection_info().map_err(|error| {
            if !cfg!(feature = "tls") && error.to_string().contains("TLS") {
                return Error::InvalidArgument(
                    "a rediss:// URL needs the `tls` feature of bloomline-redis".into(),
                );
            }
            invalid(&error)
        })?;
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

    /// Prepares for TLS, if the URL asks for it.
    #[cfg(feature = "tls")]
    pub fn trusting(self, ca_certificates: Option<&[u8]>) -> Result<Self> {
        let seed = super::tls::prepare(self.seed, ca_certificates)?;
        Ok(Self { seed, ..self })
    }

    /// A client for `node`, with the URL's credentials and transport security.
    pub fn client(&self, node: &Node) -> RedisResult<Client> {
        Client::open(self.seed.clone().set_addr(self.address(node)))
    }

    /// The node that `source` calls `host:port`. A node that has no name for a peer, or for
    /// itself, leaves the host out, which means the host it was reached at. A host of `?` is one
    /// that `source` does not know, and may be any machine.
    pub fn node_named_by(&self, source: &Node, host: &str, port: u16) -> Option<Node> {
        let host = match (host, self.address(source)) {
            ("?", _) => return None,
            ("", ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. }) => host.into(),
            _ => host.into(),
        };
        Some(Node::Member { host, port })
    }

    pub fn connection_error(&self, node: &Node, error: &RedisError) -> Error {
        let address = self.address(node).to_string();
        if error.is_timeout() {
            return Error::Timeout {
                address,
                after: self.timeout,
            };
        }
        let mut cause = match (error.code(), error.detail()) {
            (Some(code), Some(detail)) => format!("{code} {detail}"),
            _ => error.to_string(),
        };
        if let Some(password) = self.seed.redis_settings().password()
            && !error.is_io_error()
        {
            cause = without_password(&cause, password);
        }
        #[cfg(feature = "tls")]
        cause.extend(super::tls::advice(error));
        Error::Connection { address, cause }
    }

    pub fn server_error(&self, node: &Node, error: &ServerError) -> Error {
        let address = self.address(node).to_string();
        let mut message = format!("{} {}", error.code(), error.details().unwrap_or_default());
        match error.code() {
            "OOM" => return Error::OutOfMemory { address },
            "TRYAGAIN" => message += "; try again when the slot has moved",
            _ => {}
        }
        Error::Refused { address, message }
    }

    pub fn replica_error(&self, node: &Node) -> Error {
        Error::Replica {
            address: self.address(node).to_string(),
        }
    }

    /// The error for a cluster in which `source` cannot say where a node is.
    pub fn unknown_node(&self, source: &Node) -> Error {
        Error::Refused {
            address: self.address(source).to_string(),
            message: "the cluster gives \"?\" as the address of a node; set \
                      cluster-announce-hostname on every node, or change \
                      cluster-preferred-endpoint-type"
                .into(),
        }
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

/// A server that does not know AUTH quotes its arguments back. It may shorten or alter them, so
/// looking for the password is not enough, and all from the first quotation mark on must go.
fn without_password(message: &str, password: &str) -> String {
    match message.split_once(['\'', '"', '`']) {
        Some((start, _)) => format!(
            "{}(the rest is left out, as it may quote the password sent with AUTH)",
            start.replace(password, "***")
        ),
        None => message.replace(password, "***"),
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
