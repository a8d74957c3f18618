//! What a `rediss://` URL needs before its first connection, and what to do if that fails.

use std::error;
use std::sync::Arc;

use redis::{Client, ConnectionAddr, ConnectionInfo, RedisError, TlsCertificates};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::{Error, Result};

/// Makes `seed` trust `ca_certificates`, if given, in place of the system's roots.
pub(super) fn prepare(
    seed: ConnectionInfo,
    ca_certificates: Option<&[u8]>,
) -> Result<ConnectionInfo> {
    if let ConnectionAddr::TcpTls { .. } = seed.addr() {
        // rustls panics if a program links two providers and picks none. One that was picked stays.
        // ring lacks post-quantum key exchange, but is far lighter to build than the alternative.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
    }
    let Some(pem) = ca_certificates else {
        return Ok(seed);
    };
    let unusable =
        |reason: &str| Error::InvalidArgument(format!("cannot use the CA certificates: {reason}"));
    if !matches!(seed.addr(), ConnectionAddr::TcpTls { .. }) {
        return Err(unusable("they need a rediss:// URL"));
    }
    if CertificateDer::from_pem_slice(pem).is_err() {
        return Err(unusable("expected PEM, which has a BEGIN CERTIFICATE line"));
    }
    let certificates = TlsCertificates {
        client_tls: None,
        root_cert: Some(pem.into()),
    };
    let client =
        Client::build_with_tls(seed, certificates).map_err(|error| unusable(&error.to_string()))?;
    Ok(client.get_connection_info().clone())
}

/// What to add to the message of `error`, if it is about trust.
pub(super) fn advice(error: &RedisError) -> Option<&'static str> {
    // `redis` loads the system's store even where it goes on to trust other authorities.
    let source = error::Error::source(error)
        .and_then(|source| source.downcast_ref::<Arc<dyn error::Error + Send + Sync>>());
    if source.is_some_and(|source| source.is::<rustls_native_certs::Error>()) {
        return Some(
            "; that is the system's store of certificates, which must be readable even with a \
             private authority: repair it, or correct or unset SSL_CERT_FILE and SSL_CERT_DIR",
        );
    }
    (error.to_string().contains("UnknownIssuer"))
        .then_some("; a private authority must be named, by --cacert or `Server::ca_certificates`")
}
