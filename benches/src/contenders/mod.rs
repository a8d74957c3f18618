//! Every filter that is measured, and how to build one.
//!
//! To add a peer, name it in `build.rs`, implement `Adapter` as `peers::sbbf` does, and list it in
//! [`ALL`]. It joins the integer races; `measure/programme.rs` says who runs the others.

mod adapter;
pub mod boost;
mod exact;
mod models;
mod ours;
mod peers;
mod removers;
mod spec;
mod static_peers;

pub use adapter::{Call, Facts, SERVICE, Subject};
pub use spec::{Built, Size, Spec};

/// Why a contender is in the report.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One of bloomline's filters.
    Ours,
    /// Another library's filter.
    Peer,
    /// A set with no false positives.
    Exact,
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
    /// Whether several threads may insert at once, or build it if it is static.
    pub shared: bool,
    /// Whether it is built from all its keys at once, and takes no more.
    pub is_static: bool,
    /// Whether it runs only in the races of filters that remove keys.
    pub only_removal: bool,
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
            is_static: false,
            only_removal: false,
            same_layout_as: None,
        }
    }

    const fn shared(self) -> Self {
        Self {
            shared: true,
            ..self
        }
    }

    const fn built_once(self) -> Self {
        Self {
            is_static: true,
            ..self
        }
    }

    const fn only_removal(self) -> Self {
        Self {
            only_removal: true,
            ..self
        }
    }

    const fn twin_of(self, id: &'static str) -> Self {
        Self {
            same_layout_as: Some(id),
            ..self
        }
    }

    /// Looks a contender up by its id.
    pub fn find(id: &str) -> Option<&'static Self> {
        ALL.iter().find(|contender| contender.id == id)
    }

    /// Whether it has a false-positive rate to speak of.
    pub fn is_filter(&self) -> bool {
        self.role != Role::Exact
    }
}

/// In the report's order. The colours read on white and on black: ours are cool, the peers' warm.
#[rustfmt::skip]
pub static ALL: &[Contender] = {
    use {Role::*, bloomline::*, ours::sized};
    &[
        Contender::new("blocked", "BlockedFilter", Ours, 0x2b7fe0, |spec| sized(BlockedFilter::builder(spec.capacity), spec)),
        Contender::new("quick", "BlockedFilter (quick integers)", Ours, 0x2b7fe0, |spec| sized(BlockedFilter::builder(spec.capacity).quick_integers(), spec)).twin_of("blocked"),
        Contender::new("word", "WordFilter", Ours, 0x0e9aa7, |spec| sized(WordFilter::builder(spec.capacity), spec)),
        Contender::new("word-quick", "WordFilter (quick integers)", Ours, 0x0e9aa7, |spec| sized(WordFilter::builder(spec.capacity).quick_integers(), spec)).twin_of("word"),
        Contender::new("static", "StaticFilter", Ours, 0x7a6ff0, ours::static_filter).built_once().shared(),
        Contender::new("compact", "CompactFilter", Ours, 0x2a9d3f, |spec| sized(CompactFilter::builder(spec.capacity), spec)),
        Contender::new("classic", "ClassicFilter", Ours, 0xb055d6, |spec| sized(ClassicFilter::builder(spec.capacity), spec)),
        Contender::new("counting", "CountingFilter", Ours, 0x6f9420, |spec| sized(CountingFilter::builder(spec.capacity), spec)),
        Contender::new("counting-locked", "RwLock<CountingFilter>", Ours, 0x6f9420, removers::locked_counting).only_removal(),
        Contender::new("cuckoo", "CuckooFilter", Ours, 0x1f6f8b, |spec| sized(CuckooFilter::builder(spec.capacity), spec)),
        Contender::new("concurrent-cuckoo", "ConcurrentCuckooFilter", Ours, 0x1f6f8b, removers::concurrent_cuckoo).only_removal(),
        Contender::new("concurrent", "ConcurrentFilter", Ours, 0x2b7fe0, |spec| sized(ConcurrentFilter::builder(spec.capacity), spec)).shared().twin_of("blocked"),
        Contender::new("concurrent-word", "ConcurrentWordFilter", Ours, 0x0e9aa7, |spec| sized(ConcurrentWordFilter::builder(spec.capacity), spec)).shared().twin_of("word"),
        Contender::new("scalable", "ScalableFilter", Ours, 0x5f87a8, ours::scalable),
        Contender::new("rotating", "RotatingFilter", Ours, 0x3d9470, ours::rotating),
        Contender::new("teaching", "TeachingFilter", Ours, 0x8f7fb0, ours::teaching),
        Contender { layouts: boost::layouts, ..Contender::new("boost", "Boost.Bloom", Peer, 0xe2571e, boost::build) },
        Contender::new("sbbf", "sbbf-rs-safe", Peer, 0xad7d00, peers::sbbf),
        Contender::new("fastbloom", "fastbloom", Peer, 0xd6549a, peers::fastbloom),
        Contender::new("fastbloom-atomic", "fastbloom atomic", Peer, 0xd6549a, peers::fastbloom_atomic).shared().twin_of("fastbloom"),
        Contender::new("bloomfilter", "bloomfilter", Peer, 0xa87858, peers::bloomfilter),
        Contender::new("pleat", "pleat", Peer, 0xe5484d, static_peers::pleat).built_once().shared(),
        Contender::new("xorf", "xorf", Peer, 0x8c8577, static_peers::xorf).built_once(),
        Contender::new("qfilter", "qfilter", Peer, 0xc2702a, removers::qfilter).only_removal(),
        Contender::new("cuckoofilter", "cuckoofilter", Peer, 0xb8506e, removers::cuckoofilter).only_removal(),
        Contender::new("hashset", "HashSet", Exact, 0x858585, exact::hash_set),
    ]
};
