//! Which server, and which filter on it.

use anyhow::{Context, Result};
use bloomline_redis::{RedisFilter, Server};

/// Global, so that they may come before the action or after it. Clap cannot also require them.
#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Address {
    /// redis://[[user]:password@]host[:port][/database], rediss:// for TLS, or unix:///path; any
    /// node of a cluster (required)
    #[arg(
        long,
        global = true,
        env = "BLOOMLINE_REDIS_URL",
        hide_env_values = true
    )]
    url: Option<String>,

    /// The filter's name on the server (required, except by list)
    #[arg(long, global = true)]
    name: Option<String>,

    /// Trust the certificate authorities in this PEM file, in place of the system's
    #[cfg(feature = "tls")]
    #[arg(
        long,
        global = true,
        env = "BLOOMLINE_REDIS_CACERT",
        value_name = "FILE"
    )]
    cacert: Option<std::path::PathBuf>,
}

impl Address {
    pub fn server(&self) -> Result<Server> {
        let url = self.url.as_ref();
        let server = Server::new(url.context("pass --url, or set BLOOMLINE_REDIS_URL")?);
        #[cfg(feature = "tls")]
        if let Some(path) = &self.cacert {
            let pem =
                std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            return Ok(server.ca_certificates(pem));
        }
        Ok(server)
    }

    pub fn name(&self) -> Result<&str> {
        self.name
            .as_deref()
            .context("pass --name, the filter's name on the server")
    }

    pub fn open(&self) -> Result<RedisFilter> {
        Ok(RedisFilter::open(self.server()?, self.name()?)?)
    }
}
