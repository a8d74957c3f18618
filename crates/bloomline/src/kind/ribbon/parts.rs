//! A first layer whose shards are solved elsewhere, and travel as bytes.
//!
//! A part is three words (which filter it is for, its index and its distinct keys), the shard's bytes,
//! the hashes that it bumped, and a CRC. Both ends must run the same release.

use alloc::format;
use alloc::vec::Vec;

use super::build::{Pile, Recipe};
use super::layer::Layer;
use super::layout::Layout;
use super::lookup::Static;
use super::width::FEW;
use crate::kind::Request;
use crate::simd::next_hash;
use crate::{Error, Kernel, Key, KeyHasher, Prehashed};

/// Splits a build into parts of about 130,000 keys, which any process can build, and joins them.
pub struct StaticParts {
    pub(crate) recipe: Recipe,
    pub(crate) hasher: KeyHasher,
    layout: Layout,
    /// Tells its parts from those of another filter.
    mark: u64,
    /// There is none until a part is pushed.
    layer: Option<Layer>,
    bumped: Vec<u64>,
    next_index: u64,
    pushed_keys: u64,
}

impl StaticParts {
    pub(crate) fn plan(
        request: Request,
        keys: u64,
        hasher: KeyHasher,
        kernel: Kernel,
    ) -> Result<Self, Error> {
        let recipe = Recipe::new(request, keys, kernel)?;
        let layout = recipe.width.layout(keys, 0)?;
        let settings = hasher.settings.to_bits();
        Ok(Self {
            mark: ((keys, layout.k, layout.narrow as u64), settings).hash_key(&hasher),
            recipe,
            hasher,
            layout,
            layer: None,
            bumped: Vec::new(),
            next_index: 0,
            pushed_keys: 0,
        })
    }

    /// The number of parts.
    pub fn count(&self) -> u64 {
        self.layout.shards() as u64
    }

    /// The index of the part that has `hash`. It does not rise with the hash.
    pub fn part_of(&self, hash: Prehashed) -> u64 {
        self.layout.shard_of(next_hash(hash.0)).index as u64
    }

    /// The layer of so few keys is sized by trial. Their one part is just their hashes.
    fn is_solved_at_the_end(&self) -> bool {
        self.recipe.keys <= FEW
    }

    /// A part's bytes, from all of its hashes, which may repeat and come in any order.
    pub fn build_part(&self, index: u64, hashes: &[Prehashed]) -> Result<Vec<u8>, Error> {
        if index >= self.count() || hashes.iter().any(|&hash| self.part_of(hash) != index) {
            let expected = "one of the filter's, and be given no hash of another part";
            return Err(Error::invalid("the part", expected, index));
        }
        let mut pile = Vec::new();
        pile.add(hashes.iter().map(|hash| hash.0))?;
        let words = [self.mark, index, pile.close()?];
        let mut part = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
        if self.is_solved_at_the_end() {
            pile = Vec::from_iter(hashes.iter().map(|hash| hash.0));
            pile.close()?;
        } else {
            let shard = self.layout.shard(index as usize);
            let solution = self.recipe.kernel.run(shard, &pile[..]);
            part.extend(solution.bytes);
            pile = solution.bumped;
        }
        part.extend(pile.into_iter().flat_map(u64::to_le_bytes));
        part.extend(crc32fast::hash(&part).to_le_bytes());
        Ok(part)
    }

    /// Adds a part, in rising order. One with no keys may be left out.
    pub fn push(&mut self, part: &[u8]) -> Result<(), Error> {
        let damaged = || Error::damaged("one of its parts is cut or changed");
        let (part, checksum) = part.split_last_chunk().ok_or_else(damaged)?;
        let (words, mut rest) = part.split_first_chunk::<24>().ok_or_else(damaged)?;
        if crc32fast::hash(part).to_le_bytes() != *checksum {
            return Err(damaged());
        }
        let [mark, index, keys] = bytemuck::cast::<_, [[u8; 8]; 3]>(*words).map(u64::from_le_bytes);
        if mark != self.mark || !(self.next_index..self.count()).contains(&index) {
            let expected = "given once, in rising order, and not be built for another filter";
            return Err(Error::invalid("the part", expected, index));
        }
        if !self.is_solved_at_the_end() {
            let shard = self.layout.shard(index as usize);
            let size = shard.size_in_bytes();
            let bytes = rest.split_off(..size).ok_or_else(damaged)?;
            let layer = match &mut self.layer {
                Some(layer) => layer,
                none => none.insert(Layer::empty(self.layout)?),
            };
            shard.place(bytes, layer.bytes_mut());
        }
        let bumped = rest.as_chunks().0.iter().copied();
        self.bumped.add(bumped.map(u64::from_le_bytes))?;
        (self.next_index, self.pushed_keys) = (index + 1, self.pushed_keys.saturating_add(keys));
        Ok(())
    }

    pub(crate) fn join(mut self) -> Result<Static, Error> {
        let (expected, found) = (self.recipe.keys, self.pushed_keys);
        if found != expected {
            return Err(Error::damaged(format!(
                "its parts have {found} distinct keys, but {expected} were counted"
            )));
        }
        if let Some(first) = self.layer {
            return self.recipe.finish(first, self.bumped);
        }
        self.bumped.close()?;
        self.recipe.build(self.bumped, &mut |_| {})
    }
}
