//! How a static filter is planned, made and stored.

use alloc::vec::Vec;

use arrayvec::ArrayVec;

use super::build::{Pile, Recipe};
use super::layer::Layer;
use super::layout::{LAYERS, Layout};
use super::lookup::{List, Static};
use super::width::{MODEL, Width};
use crate::batch::Prefetch;
use crate::kind::stored::{NextArray, Saved, Sink, Stored, Viewable, require};
use crate::kind::{Build, Collected, Request, Shape, equal_hash_rate};
use crate::simd::{Block, next_hash};
use crate::storage::check_memory;
use crate::{Error, FilterKind, Health};

#[cfg(feature = "std")]
impl Static {
    /// Leaves one with no keys.
    pub(crate) fn clear(&mut self) {
        let layout = Layout::new(1, self.first.layout().k, 0).expect("its k was checked");
        let first = Layer::empty(layout).expect("it takes under a kilobyte");
        *self = Self::new(0, first, Vec::new(), None);
    }
}

impl Build for Static {
    type Options = Width;

    fn kind(_: Width) -> FilterKind {
        FilterKind::Static
    }

    fn plan(request: Request, _: Width) -> Result<(Shape, Width), Error> {
        let (capacity, width) = (request.capacity, Width::new(request)?);
        let shape = Shape::new(capacity, width.k, width.expected_blocks(capacity)?);
        MODEL.check(shape).map(|()| (shape, width))
    }

    fn planned_fpp(_: Shape, width: Width, keys: u64) -> f64 {
        if keys == 0 {
            return 0.0;
        }
        (width.rate() + equal_hash_rate(keys as f64)).min(1.0)
    }

    fn create(_: Shape, _: Width) -> Result<Self, Error> {
        Err(FilterKind::Static.cannot(crate::Ability::Insert))
    }

    fn collect(keys: Collected, _: Width) -> Result<Self, Error> {
        // The build's peak: the sort's copy of the hashes, or later the layers and a shard's equations.
        let count = keys.hashes.len();
        check_memory(
            count
                .saturating_mul(9)
                .saturating_add(32 * count.min(1 << 18)),
        )?;
        // As `Pile::add` would, but in place.
        let mut pile = Vec::from_iter(keys.hashes.into_iter().map(|hash| next_hash(hash.0)));
        Recipe::new(keys.request, pile.close()?, keys.kernel)?.build(pile, &mut |_| {})
    }

    fn parameters(&self) -> (Shape, Width) {
        let layout = self.first.layout();
        let (capacity, k) = (self.keys.max(1), layout.k);
        let blocks = self.size_in_bytes() as u64 / Block::BYTES;
        let narrow = layout.narrow as f64 / layout.groups() as f64;
        (Shape::new(capacity, k, blocks), Width { k, narrow })
    }

    fn health(&self) -> Health {
        let (shape, width) = self.parameters();
        let blocks = self.arrays().flat_map(|blocks| blocks.iter());
        let set: u64 = blocks.map(|block| u64::from(block.count_ones())).sum();
        Health {
            fill_ratio: set as f64 / (shape.blocks * Block::BITS) as f64,
            estimated_keys: self.keys,
            fpp: Self::planned_fpp(shape, width, self.keys),
            over_capacity: false,
            saturated: false,
            uneven: false,
        }
    }
}

/// The arrays of these layers, and of a list of so many hashes.
fn shapes(keys: u64, layouts: &[Layout], listed: Option<u64>) -> ArrayVec<Shape, { LAYERS + 1 }> {
    let layers = layouts.iter().map(|layout| (keys.max(1), layout.blocks()));
    let arrays = layers.chain(listed.map(|count| (count, List::blocks_for(count))));
    let shape = |(capacity, blocks)| Shape::new(capacity, layouts[0].k, blocks);
    arrays.map(shape).collect()
}

impl Stored for Static {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        let layouts = Vec::from_iter(self.layers().map(|layer| *layer.layout()));
        let mut state = [self.keys, layouts[0].narrow as u64, 0, 0, 0];
        for (groups, layout) in state[2..].iter_mut().zip(&layouts) {
            *groups = layout.groups() as u64;
        }
        let listed = self.list.as_ref().map(|list| list.count);
        sink.header(state, &shapes(self.keys, &layouts, listed))?;
        self.arrays().try_for_each(|blocks| sink.blocks(blocks))
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        const UNFIT: &str = "its arrays do not fit its layers";

        saved.check(FilterKind::Static, &MODEL)?;
        let [keys, mut narrow, groups @ ..] = saved.state;
        let k = saved.shapes().next().map_or(0, |shape| shape.k);
        let count = 1 + groups.iter().rposition(|&groups| groups != 0).unwrap_or(0);
        let layout = |&groups| Layout::new(groups, k, core::mem::take(&mut narrow));
        let layouts: Option<ArrayVec<_, LAYERS>> = groups[..count].iter().map(layout).collect();
        let layouts = layouts.ok_or_else(|| Error::damaged(UNFIT))?;
        let listed = saved.shapes().nth(count).map(|shape| shape.capacity);
        require(saved.shapes().eq(shapes(keys, &layouts, listed)), UNFIT)?;

        let mut layer = |&layout: &Layout| Ok(Layer::new(layout, next_array(layout.blocks())?));
        let first = layer(&layouts[0])?;
        let later = Result::<_, Error>::from_iter(layouts[1..].iter().map(layer))?;
        let list = listed
            .map(|count| next_array(List::blocks_for(count)).map(|blocks| List { count, blocks }));
        Ok(Self::new(keys, first, later, list.transpose()?))
    }
}

impl Viewable for Static {}
