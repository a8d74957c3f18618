//! Saving, to wherever the bytes go.

use alloc::vec::Vec;

use super::STEP;
use super::header::{self, State};
use crate::block::Block;
use crate::kind::Kind;
use crate::sizing::Shape;
use crate::{Error, Filter, FilterKind, KeyHasher};

impl<K: Kind> Filter<K> {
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
            kind: self.kind(),
            hasher: &self.hasher,
            checksum: crc32fast::Hasher::new(),
            emit,
        };
        self.bits.store(&mut encoder)?;
        (encoder.emit)(&encoder.checksum.finalize().to_le_bytes())
    }
}

type Emit<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Takes a kind's header fields, and then its blocks in order.
pub(crate) struct Encoder<'a, 'b> {
    kind: FilterKind,
    hasher: &'a KeyHasher,
    checksum: crc32fast::Hasher,
    emit: Emit<'b>,
}

impl Encoder<'_, '_> {
    pub(super) fn header(&mut self, state: State, shapes: &[Shape]) -> Result<(), Error> {
        (self.emit)(&header::encode(self.kind, self.hasher, state, shapes))
    }

    pub(super) fn blocks(&mut self, blocks: &[Block]) -> Result<(), Error> {
        for bytes in blocks.chunks(STEP).map(bytemuck::cast_slice) {
            self.checksum.update(bytes);
            (self.emit)(bytes)?;
        }
        Ok(())
    }

    /// For an array that threads share: `copy` gives each range of its blocks.
    #[cfg(feature = "std")]
    pub(super) fn shared_blocks(
        &mut self,
        shape: Shape,
        copy: impl Fn(core::ops::Range<usize>) -> Vec<Block>,
    ) -> Result<(), Error> {
        let count = shape.blocks as usize;
        (0..count)
            .step_by(STEP)
            .try_for_each(|start| self.blocks(&copy(start..count.min(start + STEP))))
    }
}
