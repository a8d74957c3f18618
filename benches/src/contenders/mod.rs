//! Every filter that is measured, and how to build one.

mod adapter;
pub mod boost;
#[cfg(feature = "report")]
mod exact;
mod floor;
mod models;
mod ours;
#[cfg(feature = "report")]
mod peers;

use anyhow::Result;

use adapter::Adapter;
pub use adapter::{Call, Facts, Subject};

/// How large to make a filter.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// Ask the library for this FPP.
    Fpp(f64),
    /// Give it this much memory.
    BitsPerKey(f64),
}

impl Size {
    /// The FPP or the bits per key.
    pub fn value(self) -> f64 {
        let (Self::Fpp(value) | Self::BitsPerKey(value)) = self;
        value
    }
}

/// The filter that is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The keys that it is to hold.
    pub capacity: u64,
    /// How large it is.
    pub size: Size,
    /// One of [`Contender::layouts`].
    pub layout: usize,
}

impl Spec {
    /// In the contender's first layout.
    pub fn new(capacity: u64, size: Size) -> Self {
        Self {
            capacity,
            size,
            layout: 0,
        }
    }

    /// Total bits, for a library that takes no FPP. `model` gives its FPP from bits per key.
    fn bits(&self, model: impl Fn(f64) -> f64) -> u64 {
        let bits_per_key = match self.size {
            Size::Fpp(fpp) => models::bits_per_key_for(fpp, model),
            Size::BitsPerKey(bits) => bits,
        };
        (bits_per_key * self.capacity as f64).ceil() as u64
    }
}

/// A filter, or `None` if the contender can't be made to that [`Spec`].
pub type Built = Result<Option<Box<dyn Subject>>>;

fn built(adapter: impl Adapter) -> Built {
    Ok(Some(Box::new(adapter)))
}

/// Why a contender is in the report.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One of bloomline's filters.
    Ours,
    /// Another library's filter.
    Peer,
    /// A set with no false positives.
    Exact,
    /// No filter at all: the memory reads that any filter must make.
    Floor,
}

/// A row of the report.
pub struct Contender {
    /// Its name on the command line and in the data.
    pub id: &'static str,
    /// Its name in the report.
    pub name: &'static str,
    /// Why it is here.
    pub role: Role,
    /// Its colour in every plot, as `0xRRGGBB`.
    pub colour: u32,
    /// Builds an empty filter.
    pub build: fn(&Spec) -> Built,
    /// The layouts worth trying, most accurate first. Timings use the fastest.
    pub layouts: fn(&Spec) -> Vec<usize>,
    /// Whether several threads may insert at once.
    pub shared: bool,
    /// The id of the contender whose layout it repeats. It then skips the accuracy sweeps.
    pub same_layout_as: Option<&'static str>,
}

impl Contender {
    const fn new(
        id: &'static str,
        name: &'static str,
        role: Role,
        colour: u32,
        build: fn(&Spec) -> Built,
    ) -> Self {
        Self {
            id,
            name,
            role,
            colour,
            build,
            layouts: |_| vec![0],
            shared: false,
            same_layout_as: None,
        }
    }

    /// Looks a contender up by its id.
    pub fn find(id: &str) -> Option<&'static Self> {
        ALL.iter().find(|contender| contender.id == id)
    }

    /// Whether it has a false-positive rate to speak of.
    pub fn is_filter(&self) -> bool {
        matches!(self.role, Role::Ours | Role::Peer)
    }
}

/// In the report's order. The colours that are plotted read on white and on black.
#[rustfmt::skip]
pub static ALL: &[Contender] = {
    use {Role::*, bloomline::kind::*};
    &[
        Contender::new("blocked", "BlockedFilter", Ours, 0x2b7fe0, ours::plain::<Fixed<Blocked>>),
        Contender {
            same_layout_as: Some("blocked"),
            ..Contender::new("quick", "BlockedFilter (quick integers)", Ours, 0x12a08a, ours::quick)
        },
        #[cfg(feature = "report")]
        Contender::new("compact", "CompactFilter", Ours, 0x1fa05f, ours::plain::<Fixed<Compact>>),
        #[cfg(feature = "report")]
        Contender::new("classic", "ClassicFilter", Ours, 0xa35fd6, ours::plain::<Fixed<Classic>>),
        #[cfg(feature = "report")]
        Contender::new("counting", "CountingFilter", Ours, 0x999933, ours::plain::<Fixed<Counting>>),
        #[cfg(feature = "report")]
        Contender {
            shared: true,
            same_layout_as: Some("blocked"),
            ..Contender::new("concurrent", "ConcurrentFilter", Ours, 0x56b4e9, ours::plain::<Shared<Concurrent>>)
        },
        #[cfg(feature = "report")]
        Contender::new("scalable", "ScalableFilter", Ours, 0xaa4499, ours::scalable),
        #[cfg(feature = "report")]
        Contender::new("rotating", "RotatingFilter", Ours, 0xddcc77, ours::rotating),
        #[cfg(feature = "report")]
        Contender::new("teaching", "TeachingFilter", Ours, 0xee6677, ours::teaching),
        Contender {
            layouts: boost::layouts,
            ..Contender::new("boost", "Boost.Bloom", Peer, 0xe2571e, boost::build)
        },
        #[cfg(feature = "report")]
        Contender::new("sbbf", "sbbf-rs-safe", Peer, 0xbf8a00, peers::sbbf),
        #[cfg(feature = "report")]
        Contender::new("fastbloom", "fastbloom", Peer, 0xd65c9e, peers::fastbloom),
        #[cfg(feature = "report")]
        Contender {
            shared: true,
            same_layout_as: Some("fastbloom"),
            ..Contender::new("fastbloom-atomic", "fastbloom atomic", Peer, 0x332288, peers::fastbloom_atomic)
        },
        #[cfg(feature = "report")]
        Contender::new("bloomfilter", "bloomfilter", Peer, 0x44aa99, peers::bloomfilter),
        #[cfg(feature = "report")]
        Contender::new("hashset", "HashSet", Exact, 0x858585, exact::hash_set),
        Contender {
            layouts: floor::distances,
            ..Contender::new("floor", "memory floor", Floor, 0x000000, floor::floor)
        },
    ]
};
