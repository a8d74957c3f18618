//! Saving, to wherever the bytes go.

use alloc::vec::Vec;

use super::header;
use crate::kind::{AnyKind, Shape, Sink, State};
use crate::simd::Block;
use crate::storage::STEP;
use crate::{Error, Filter, KeySorts};

impl<K: AnyKind> Filter<K> {
    /// The filter in the file format, for [`from_bytes`](Self::from_bytes) or a [`View`](crate::View).
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let written = self.encode(&mut |part| {
            if bytes.is_empty() {
                bytes.reserve_exact(part.len() + self.size_in_bytes() + super::CHECKSUM_BYTES);
            }
            bytes.extend_from_slice(part);
            Ok(())
        });
        written.expect("a Vec takes any bytes");
        bytes
    }

    pub(super) fn encode(&self, emit: Emit<'_>) -> Result<(), Error> {
        let mut encoder = Encoder {
            filter: self,
            checksum: crc32fast::Hasher::new(),
            emit,
        };
        self.bits.store(&mut encoder)?;
        (encoder.emit)(&encoder.checksum.finalize().to_le_bytes())
    }
}

type Emit<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

struct Encoder<'a, 'b, K> {
    filter: &'a Filter<K>,
    checksum: crc32fast::Hasher,
    emit: Emit<'b>,
}

impl<K: AnyKind> Sink for Encoder<'_, '_, K> {
    fn header(&mut self, state: State, shapes: &[Shape]) -> Result<(), Error> {
        let (kind, Filter { bits, hasher, .. }) = (self.filter.kind(), self.filter);
        let sorts = bits.guard().map_or(KeySorts::ANY, |guard| guard.sorts);
        (self.emit)(&header::encode(kind, hasher, sorts, state, shapes))
    }

    fn blocks(&mut self, blocks: &[Block]) -> Result<(), Error> {
        for bytes in bytemuck::cast_slice(blocks).chunks(STEP) {
            self.checksum.update(bytes);
            (self.emit)(bytes)?;
        }
        Ok(())
    }
}
