//! Network addresses and UUIDs as keys.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use super::text::hash_as_text;
use super::{Key, KeyHasher, KeyType, of_sort};

impl Key for IpAddr {
    of_sort!(OTHER);

    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        // A dual-stack socket reports IPv4 peers as mapped IPv6 addresses.
        match self.to_canonical() {
            address if hasher.settings.key_type == KeyType::Text => hash_as_text(*hasher, address),
            Self::V4(address) => hasher.hash_bytes(&address.octets()),
            Self::V6(address) => hasher.hash_bytes(&address.octets()),
        }
    }
}

/// The pair of its address and port, or in a filter of [`KeyType::Ip`] its address alone. IPv6 flow
/// and scope are no part of the key.
impl Key for SocketAddr {
    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        let pair = (self.ip().to_canonical(), self.port());
        match hasher.settings.key_type {
            KeyType::Text => hash_as_text(*hasher, Self::from(pair)),
            // Otherwise a blacklist that is asked for a peer's socket would let every peer through.
            KeyType::Ip => pair.0.hash_key(hasher),
            _ => pair.hash_key(hasher),
        }
    }
}

macro_rules! variant_keys {
    ($($variant:ty => $general:ty),* $(,)?) => {$(
        impl Key for $variant {
            #[inline]
            fn hash_key(&self, hasher: &KeyHasher) -> u64 {
                <$general>::from(*self).hash_key(hasher)
            }

            #[inline]
            fn sorts(&self) -> super::KeySorts {
                <$general>::from(*self).sorts()
            }
        }
    )*};
}
variant_keys!(
    Ipv4Addr => IpAddr,
    Ipv6Addr => IpAddr,
    SocketAddrV4 => SocketAddr,
    SocketAddrV6 => SocketAddr,
);

#[cfg(feature = "uuid")]
impl Key for uuid::Uuid {
    of_sort!(OTHER);

    #[inline]
    fn hash_key(&self, hasher: &KeyHasher) -> u64 {
        if hasher.settings.key_type == KeyType::Text {
            return hash_as_text(*hasher, self.hyphenated());
        }
        hasher.hash_bytes(self.as_bytes())
    }
}
