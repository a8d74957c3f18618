//! Tests against real servers, which each test starts on free loopback ports and stops again.
//!
//! They need Redis 7 or later, and openssl. Run them with
//! `cargo test -p bloomline-redis --all-features -- --include-ignored`, and set `REDIS_SERVER` to
//! use another program than `redis-server`, such as `valkey-server`.

#[cfg(feature = "tokio")]
mod asynchronous;
mod basics;
mod buckets;
mod budget;
mod cluster;
mod connections;
mod failures;
mod inserts;
mod layout;
mod lifecycle;
mod loss;
mod pushes;
mod release;
mod settings;
mod support;
#[cfg(feature = "tls")]
mod tls;
