//! Any one of the other kinds, picked at run time.

use super::rotating::Window;
use crate::filter::Answer;
use crate::kernel::Simd;
use crate::kind::{
    Blocked, Classic, Compact, Counting, Fixed, KindOps, Rotating, Scalable, Shared,
};
use crate::options::Options;
use crate::pipeline::Batch;
use crate::sizing::{Request, Shape};
use crate::{
    BlockedFilter, Builder, ConcurrentFilter, Error, Filter, FilterKind, Health, Kernel, Key,
};

/// A filter whose kind is known only at run time, from a setting or from the file that it is in.
///
/// It has all the methods that every [`Filter`] has, and picks the kind's code once for each batch.
/// It dereferences to [`KindSpecific`](crate::kind::KindSpecific) for `remove`, `intersect` and
/// `rotate`. What its kind cannot do is an [`Error::Unsupported`].
///
/// `From` and `TryFrom` convert from and to the typed filters without a copy; a failed conversion
/// drops the filter, so ask [`kind`](Filter::kind) first if you would keep it.
///
/// ```
/// use bloomline::{CountingFilter, DynFilter};
///
/// let mut sessions = DynFilter::new("Counting".parse()?, 10_000, 0.01)?;
/// sessions.try_insert_many(&["ada", "grace"])?;
/// assert!(sessions.remove("ada")?);
///
/// let copy = DynFilter::from_bytes(&sessions.to_bytes())?;
/// assert!(CountingFilter::try_from(copy)?.contains("grace"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type DynFilter = Filter<Dynamic>;

/// The bits of a [`DynFilter`].
#[derive(Clone)]
pub struct Dynamic(pub(crate) OneOf);

/// Declares [`OneOf`] and all that must name each of its variants. `$d` is a `$` for inner macros.
macro_rules! kinds {
    ($d:tt $($kind:ident($bits:ty)),*) => {
        #[derive(Clone)]
        pub(crate) enum OneOf {
            $($kind($bits)),*
        }

        /// Evaluates an expression with the bits of whichever kind a [`OneOf`] holds.
        macro_rules! with_bits {
            ($d one_of:expr, $d name:ident => $d body:expr) => {
                match $d one_of {
                    $(OneOf::$kind($d name) => $d body),*
                }
            };
        }

        /// Evaluates an expression with the type that a [`FilterKind`] stands for.
        macro_rules! with_type {
            ($d filter_kind:expr, $d name:ident => $d body:expr) => {
                match $d filter_kind {
                    $(FilterKind::$kind => {
                        type $d name = $bits;
                        $d body
                    })*
                }
            };
        }

        $(
            impl From<$bits> for OneOf {
                fn from(bits: $bits) -> Self {
                    Self::$kind(bits)
                }
            }

            impl From<Filter<$bits>> for DynFilter {
                fn from(filter: Filter<$bits>) -> Self {
                    filter.convert(|bits| Dynamic(bits.into()))
                }
            }

            impl TryFrom<DynFilter> for Filter<$bits> {
                type Error = Error;

                fn try_from(filter: DynFilter) -> Result<Self, Error> {
                    let (found, Filter { bits, hasher, kernel }) = (filter.kind(), filter);
                    match bits.0 {
                        OneOf::$kind(bits) => Ok(Filter { bits, hasher, kernel }),
                        _ => Err(Error::WrongKind { expected: FilterKind::$kind, found }),
                    }
                }
            }
        )*
    };
}

kinds!($
    Blocked(Fixed<Blocked>),
    Classic(Fixed<Classic>),
    Compact(Fixed<Compact>),
    Counting(Fixed<Counting>),
    Scalable(Scalable),
    Rotating(Shared<Rotating>)
);
// A macro that a macro made has no path until it is imported.
#[allow(clippy::single_component_path_imports)]
pub(crate) use {with_bits, with_type};

impl From<ConcurrentFilter> for DynFilter {
    fn from(filter: ConcurrentFilter) -> Self {
        BlockedFilter::from(filter).into()
    }
}

impl TryFrom<DynFilter> for ConcurrentFilter {
    type Error = Error;

    fn try_from(filter: DynFilter) -> Result<Self, Error> {
        BlockedFilter::try_from(filter).map(Self::from)
    }
}

// One kind's refusal is already an `Error`, but `with_bits` converts them all alike.
#[allow(clippy::useless_conversion)]
impl KindOps for Dynamic {
    type Refusal = Error;
    const DEFAULT_KIND: FilterKind = FilterKind::Blocked;

    fn plan(request: Request, options: Options) -> Result<(Shape, Options), Error> {
        let kind = options.kind;
        if kind != FilterKind::Rotating && options.window != Window::default() {
            return Err(kind.cannot("have buckets or a window"));
        }
        if kind != FilterKind::Scalable && options.growth.memory_limit.is_some() {
            return Err(kind.cannot("have a memory limit"));
        }
        with_type!(kind, K => K::plan(request, options))
    }

    fn planned_size(shape: Shape, options: Options) -> u64 {
        with_type!(options.kind, K => K::planned_size(shape, options))
    }

    fn planned_fpp(shape: Shape, options: Options, keys: u64) -> f64 {
        with_type!(options.kind, K => K::planned_fpp(shape, options, keys))
    }

    fn create(shape: Shape, options: Options) -> Result<Self, Error> {
        Ok(Self(
            with_type!(options.kind, K => K::create(shape, options)?.into()),
        ))
    }

    fn parameters(&self) -> (Shape, Options) {
        with_bits!(&self.0, bits => bits.parameters())
    }

    fn capacity(&self) -> u64 {
        with_bits!(&self.0, bits => bits.capacity())
    }

    fn size_in_bytes(&self) -> usize {
        with_bits!(&self.0, bits => bits.size_in_bytes())
    }

    fn health(&self) -> Health {
        with_bits!(&self.0, bits => bits.health())
    }

    fn clear(&mut self) {
        with_bits!(&mut self.0, bits => KindOps::clear(bits));
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        with_bits!(&self.0, bits => bits.prefetch(hash));
    }

    #[inline(always)]
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        with_bits!(&self.0, bits => bits.contains(simd, hash))
    }

    #[inline(always)]
    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Error> {
        with_bits!(&mut self.0, bits => bits.insert(simd, hash).map_err(Into::into))
    }

    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        with_bits!(&self.0, bits => bits.contains_batch(kernel, batch));
    }

    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Error> {
        with_bits!(&mut self.0, bits => bits.insert_batch(kernel, batch).map_err(Into::into))
    }
}

impl Builder<DynFilter> {
    /// Sets the kind; the default is blocked. The builder dereferences to
    /// [`KindSpecific`](crate::kind::KindSpecific) for `buckets`, `window` and `memory_limit`.
    ///
    /// ```
    /// use bloomline::{DynFilter, FilterKind};
    ///
    /// let plan = DynFilter::builder(1_000_000).kind(FilterKind::Compact).fpp(1e-4).plan()?;
    /// assert!(plan.bits_per_key() < 20.0);
    /// assert_eq!(plan.build()?.kind(), FilterKind::Compact);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn kind(mut self, kind: FilterKind) -> Self {
        self.options.kind = kind;
        self
    }
}

impl DynFilter {
    /// An empty filter of this kind, as that kind's own `new` makes it. A rotating one has two buckets.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`].
    pub fn new(kind: FilterKind, capacity: u64, fpp: f64) -> Result<Self, Error> {
        Self::builder(capacity).kind(kind).fpp(fpp).build()
    }

    /// Forgets every key.
    pub fn clear(&mut self) {
        self.bits.clear();
    }

    /// Adds every key of `other`.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if they differ in kind, size, k, seed or key settings, and
    /// [`Error::Unsupported`] if they are scalable or rotating. `self` is then unchanged.
    pub fn union(&mut self, other: &Self) -> Result<(), Error> {
        let (kind, fits) = (self.kind(), self.check_mergeable(other));
        match (&mut self.bits.0, &other.bits.0) {
            (OneOf::Blocked(ours), OneOf::Blocked(theirs)) => {
                fits.and_then(|()| ours.unite(theirs))
            }
            (OneOf::Classic(ours), OneOf::Classic(theirs)) => {
                fits.and_then(|()| ours.unite(theirs))
            }
            (OneOf::Compact(ours), OneOf::Compact(theirs)) => {
                fits.and_then(|()| ours.unite(theirs))
            }
            (OneOf::Counting(ours), OneOf::Counting(theirs)) => {
                fits.and_then(|()| ours.unite(theirs))
            }
            _ if kind != other.kind() => fits,
            _ => Err(kind.cannot("be merged")),
        }
    }
}
