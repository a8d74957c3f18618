use std::fmt;
use std::time::Duration;

/// Why a call failed. No error holds the URL, its password or a seed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The URL, certificates, name, size, a duration or a number of periods cannot be used. The text
    /// says which and why.
    InvalidArgument(String),
    /// A connection could not be made or verified, or broke. A write may or may not have happened.
    #[non_exhaustive]
    Connection {
        /// The server's host and port, or its socket.
        address: String,
        /// What went wrong.
        cause: String,
    },
    /// A server did not answer in time. A write may or may not have happened.
    #[non_exhaustive]
    Timeout {
        /// The server's host and port, or its socket.
        address: String,
        /// The timeout that passed.
        after: Duration,
    },
    /// A server has reached its `maxmemory` and refuses writes.
    #[non_exhaustive]
    OutOfMemory {
        /// The server's host and port, or its socket.
        address: String,
    },
    /// A server answered with an error, such as `NOAUTH`, `LOADING` or `CLUSTERDOWN`.
    #[non_exhaustive]
    Refused {
        /// The server's host and port, or its socket.
        address: String,
        /// The server's own words.
        message: String,
    },
    /// The URL leads to a replica, such as a primary that was demoted. A replica may lack keys.
    /// If it takes writes, or has just been promoted, a write may have happened.
    #[non_exhaustive]
    Replica {
        /// The server's host and port, or its socket.
        address: String,
    },
    /// No filter has this name.
    #[non_exhaustive]
    NotFound {
        /// The filter's name.
        name: String,
    },
    /// The filter or time bucket has expired, as scheduled.
    #[non_exhaustive]
    Expired {
        /// The filter's or bucket's name.
        name: String,
    },
    /// Part of the filter is gone from the server. A replacing push repairs it.
    #[non_exhaustive]
    Lost {
        /// The filter's name.
        name: String,
        /// The Redis key that is gone.
        redis_key: String,
    },
    /// The stored filter has other parameters than the ones given.
    #[non_exhaustive]
    Mismatch {
        /// The filter's name.
        name: String,
        /// The first parameter that differs.
        parameter: &'static str,
        /// Its value in Redis and in the call. Seeds are left out, as they may be secret.
        values: Option<(String, String)>,
    },
    /// The stored parameters are damaged, or come from an incompatible build.
    #[non_exhaustive]
    Unreadable {
        /// The filter's name.
        name: String,
        /// What is wrong with them.
        reason: String,
    },
    /// Pushes followed one another too quickly for the call to finish between two of them: it
    /// started over 20 times.
    #[non_exhaustive]
    Contended {
        /// The filter's name.
        name: String,
    },
    /// A local filter could not be planned or allocated, or a merge or more de-duplication would
    /// break the rate.
    Filter(bloomline::Error),
}

impl Error {
    /// Whether the server withholds the command, from this user or from all.
    pub(crate) fn is_denial(&self) -> bool {
        matches!(self, Self::Refused { message, .. }
            if message.starts_with("NOPERM") || message.starts_with("ERR unknown command"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidArgument(reason) => f.write_str(reason),
            Self::Connection { address, cause } => {
                write!(f, "the connection to Redis at {address} failed: {cause}")
            }
            Self::Timeout { address, after } => {
                write!(f, "Redis at {address} timed out after {after:?}")
            }
            Self::OutOfMemory { address } => {
                write!(f, "Redis at {address} is out of memory and refuses writes")
            }
            Self::Refused { address, message } => {
                write!(f, "Redis at {address} refused a command: {message}")
            }
            Self::Replica { address } => write!(
                f,
                "Redis at {address} is a replica, which may lack keys; name the primary in the URL"
            ),
            Self::NotFound { name } => write!(f, "Redis has no filter named {name:?}"),
            Self::Expired { name } => write!(f, "filter {name:?} has expired"),
            Self::Lost { name, redis_key } => write!(
                f,
                "filter {name:?} has lost data: {redis_key} was evicted, expired, flushed or \
                 deleted; push a complete filter to replace it, or delete it to start afresh"
            ),
            Self::Mismatch {
                name,
                parameter,
                values,
            } => {
                write!(f, "filter {name:?} in Redis differs in its {parameter}")?;
                match values {
                    Some((stored, given)) if *parameter == "layout" => write!(
                        f,
                        ": it has {stored}, not {given}; ask for layout {stored} when you build"
                    ),
                    Some((stored, given)) => write!(f, ": it has {stored}, not {given}"),
                    None => Ok(()),
                }
            }
            Self::Unreadable { name, reason } => {
                write!(f, "filter {name:?} cannot be read: {reason}")
            }
            Self::Contended { name } => {
                write!(
                    f,
                    "filter {name:?} is pushed too often for this call to finish"
                )
            }
            // The library's advice is for a filter in memory.
            Self::Filter(bloomline::Error::OverCapacity { capacity, .. }) => write!(
                f,
                "this far over its capacity of {capacity} keys, the filter would take too many new \
                 keys for repeats; replace it with a larger one"
            ),
            Self::Filter(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<bloomline::Error> for Error {
    fn from(error: bloomline::Error) -> Self {
        Self::Filter(error)
    }
}
