//! What users say about a server, and the connections that its filters share.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::endpoint::Endpoint;
use super::router::Router;
use super::transport::Transport;
use crate::{Result, lock};

/// Where Redis is, and how long to wait for it. A URL converts into one.
///
/// The URL is `redis://[[user]:password@]host[:port][/database]` or `unix:///path`. For a cluster
/// it names any one node. Percent-encode `/`, `?` and `#` in a password.
///
/// With the `tls` feature, `rediss://` connects through rustls, with the ring provider unless your
/// program has installed another. In a cluster, each node's certificate must cover the host name or
/// address that the cluster announces for it.
///
/// Filters opened from one `Server`, or from its clones, share its connections. These close when
/// the last of them is dropped. Changing a setting gives a `Server` with connections of its own.
/// The blocking client has one per node for each thread that is in a call, and the `tokio` client
/// one per node for each runtime. One that the server has closed while idle is replaced with no
/// error, and none is reused after two idle minutes.
///
/// ```no_run
/// use std::time::Duration;
/// use bloomline_redis::{RedisFilter, Server};
///
/// let server = Server::new("redis://127.0.0.1:6379").timeout(Duration::from_millis(200));
/// let seen = RedisFilter::open(&server, "seen")?;
/// let banned = RedisFilter::open(&server, "banned")?;
/// # Ok::<(), bloomline_redis::Error>(())
/// ```
#[derive(Clone)]
pub struct Server {
    url: String,
    timeout: Duration,
    #[cfg(feature = "tls")]
    ca_certificates: Option<Vec<u8>>,
    /// A [`Router`] for each [`Transport`] in use.
    routers: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
}

impl Server {
    /// The server at `url`, with a timeout of 5 seconds. The URL is checked when it is used.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            timeout: Duration::from_secs(5),
            #[cfg(feature = "tls")]
            ca_certificates: None,
            routers: Arc::default(),
        }
    }

    /// Sets the longest wait for a connection or a round trip.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout,
            routers: Arc::default(),
            ..self
        }
    }

    /// Trusts the certificate authorities in `pem`, in place of the system's. The URL must be
    /// `rediss://`.
    ///
    /// ```no_run
    /// use bloomline_redis::{RedisFilter, Server};
    ///
    /// let server = Server::new("rediss://localhost:6380").ca_certificates(std::fs::read("ca.pem")?);
    /// let seen = RedisFilter::open(&server, "seen")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "tls")]
    #[must_use]
    pub fn ca_certificates(self, pem: impl Into<Vec<u8>>) -> Self {
        Self {
            ca_certificates: Some(pem.into()),
            routers: Arc::default(),
            ..self
        }
    }

    pub(crate) fn router<T: Transport>(&self) -> Result<Arc<Router<T>>> {
        let mut routers = lock(&self.routers);
        if let Some(router) = routers
            .iter()
            .find_map(|router| router.clone().downcast().ok())
        {
            return Ok(router);
        }
        let endpoint = Endpoint::new(&self.url, self.timeout)?;
        #[cfg(feature = "tls")]
        let endpoint = endpoint.trusting(self.ca_certificates.as_deref())?;
        let router = Arc::new(Router::new(endpoint));
        routers.push(router.clone());
        Ok(router)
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
