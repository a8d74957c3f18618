//! What a `rediss://` URL needs before its first connection.

use redis::{Client, ConnectionAddr, ConnectionInfo, TlsCertificates};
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
