//! Any one of the other kinds, picked at run time.

use super::ribbon::Width;
use super::rotating::Window;
use super::scalable::Growth;
use super::{
    Blocked, Build, Classic, Collected, Compact, Counting, Cuckoo, Fixed, Guard, Insert, NextArray,
    Probe, Request, Rotating, Saved, Scalable, Shape, Shared, SharedInsert, Sink, Static, Stored,
    Viewable, Word,
};
use crate::batch::{Answer, Batch, Prefetch};
use crate::simd::Simd;
use crate::{Ability, Error, FilterKind, Health, Kernel, Key, KeySorts};

/// The bits of a [`DynFilter`](crate::DynFilter).
#[derive(Clone)]
pub struct Dynamic(pub(crate) OneOf, pub(crate) Guard);

/// A kind that a [`OneOf`] can hold.
pub(crate) trait Variant: Sized {
    fn wrap(self) -> OneOf;

    fn unwrap(one_of: OneOf) -> Option<Self>;

    fn within(one_of: &OneOf) -> Option<&Self>;
}

/// Declares [`OneOf`] and all that must name each of its variants. `$d` is a `$` for inner macros.
macro_rules! kinds {
    ($d:tt takes_keys: [$($kind:ident($bits:ty),)*], read_only: [$($frozen:ident($frozen_bits:ty),)*]) => {
        kinds!($d $($kind($bits),)* $($frozen($frozen_bits),)*);

        /// Evaluates an insert with the bits of whichever kind takes one.
        macro_rules! with_bits_mut {
            ($d one_of:expr, $d name:ident => $d body:expr) => {
                match $d one_of {
                    $(OneOf::$kind($d name) => $d body.map_err(Error::from),)*
                    $(OneOf::$frozen(_) => Err(FilterKind::$frozen.cannot(Ability::Insert)),)*
                }
            };
        }
    };
    ($d:tt $($kind:ident($bits:ty),)*) => {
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

        $(impl Variant for $bits {
            fn wrap(self) -> OneOf {
                OneOf::$kind(self)
            }

            fn unwrap(one_of: OneOf) -> Option<Self> {
                let OneOf::$kind(bits) = one_of else { return None };
                Some(bits)
            }

            fn within(one_of: &OneOf) -> Option<&Self> {
                let OneOf::$kind(bits) = one_of else { return None };
                Some(bits)
            }
        })*
    };
}

kinds!($
    takes_keys: [
        Blocked(Fixed<Blocked>),
        Classic(Fixed<Classic>),
        Compact(Fixed<Compact>),
        Counting(Fixed<Counting>),
        Scalable(Scalable),
        Rotating(Shared<Rotating>),
        Word(Fixed<Word>),
        Cuckoo(Cuckoo),
    ],
    read_only: [Static(Static),]
);

impl Dynamic {
    /// Takes bits of which it knows nothing.
    pub(crate) fn new<K: Variant + Build>(bits: K) -> Self {
        let expires = K::kind(bits.parameters().1).can(Ability::Expire);
        let guard = Guard {
            sorts: KeySorts::ANY,
            room: 0,
            expires,
            // Later, its bits would not tell whether it had keys and forgot them.
            has_keys: expires.then(|| !bits.is_empty()),
            was_emptied: false,
        };
        Self(bits.wrap(), guard)
    }

    pub(crate) fn clear(&mut self) {
        (self.1.sorts, self.1.has_keys, self.1.was_emptied) = (KeySorts::ANY, Some(false), true);
        with_bits!(&mut self.0, bits => bits.clear());
    }

    #[inline(never)]
    fn other_contains_one(&self, kernel: Kernel, hash: u64) -> bool {
        with_bits!(&self.0, bits => bits.contains_one(kernel, hash))
    }

    #[inline(never)]
    fn other_insert_one<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Result<A, Error> {
        with_bits_mut!(&mut self.0, bits => bits.insert_one(kernel, hash))
    }

    pub(crate) fn as_kind<K: Variant>(&self) -> &K {
        K::within(&self.0).expect("its kind was checked")
    }
}

/// A kind, and the options of those kinds that have any.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Choice {
    pub(crate) kind: Option<FilterKind>,
    pub(crate) growth: Growth,
    pub(crate) window: Window,
    /// Whether the window's buckets were given.
    pub(crate) has_buckets: bool,
    width: Width,
    none: (),
}

/// Options, by where a [`Choice`] keeps them.
trait Chosen: Copy {
    fn slot(choice: &mut Choice) -> &mut Self;
}

impl Chosen for () {
    fn slot(choice: &mut Choice) -> &mut Self {
        &mut choice.none
    }
}

impl Chosen for Growth {
    fn slot(choice: &mut Choice) -> &mut Self {
        &mut choice.growth
    }
}

impl Chosen for Window {
    fn slot(choice: &mut Choice) -> &mut Self {
        &mut choice.window
    }
}

impl Chosen for Width {
    fn slot(choice: &mut Choice) -> &mut Self {
        &mut choice.width
    }
}

impl Choice {
    fn get<O: Chosen>(mut self) -> O {
        *O::slot(&mut self)
    }

    fn of<K: Build<Options: Chosen>>((shape, options): (Shape, K::Options)) -> (Shape, Self) {
        let mut choice = Self {
            kind: Some(K::kind(options)),
            ..Self::default()
        };
        *Chosen::slot(&mut choice) = options;
        (shape, choice)
    }

    /// The kind, unless another kind's options are set.
    fn checked_kind(self) -> Result<FilterKind, Error> {
        let kind = Dynamic::kind(self);
        if self.window != Window::default() {
            kind.require(Ability::Expire)?;
        }
        if self.growth.memory_limit.is_some() {
            kind.require(Ability::Grow)?;
        }
        Ok(kind)
    }
}

impl Prefetch for Dynamic {
    fn size_in_bytes(&self) -> usize {
        with_bits!(&self.0, bits => bits.size_in_bytes())
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        with_bits!(&self.0, bits => bits.prefetch(hash));
    }
}

impl Probe for Dynamic {
    fn contains<S: Simd>(&self, simd: S, hash: u64) -> bool {
        with_bits!(&self.0, bits => bits.contains(simd, hash))
    }

    #[inline(always)]
    fn contains_one(&self, kernel: Kernel, hash: u64) -> bool {
        // For the default kind, a test is quicker than a jump through a table, and keeps the caller small.
        if let OneOf::Blocked(array) = &self.0 {
            return array.contains_one(kernel, hash);
        }
        self.other_contains_one(kernel, hash)
    }

    fn contains_batch(&self, kernel: Kernel, batch: Batch<'_, impl Key, bool>) {
        with_bits!(&self.0, bits => bits.contains_batch(kernel, batch));
    }
}

impl Insert for Dynamic {
    type Refusal = Error;

    fn insert<S: Simd, A: Answer>(&mut self, simd: S, hash: u64) -> Result<A, Error> {
        with_bits_mut!(&mut self.0, bits => bits.insert(simd, hash))
    }

    #[inline(always)]
    fn insert_one<A: Answer>(&mut self, kernel: Kernel, hash: u64) -> Result<A, Error> {
        if let OneOf::Blocked(array) = &mut self.0 {
            return Ok(array.insert_one(kernel, hash)?);
        }
        self.other_insert_one(kernel, hash)
    }

    #[inline(always)]
    fn undoes_failed_batches(&self) -> bool {
        matches!(self.0, OneOf::Cuckoo(_))
    }

    fn insert_batch<A: Answer>(
        &mut self,
        kernel: Kernel,
        batch: Batch<'_, impl Key, A>,
    ) -> Result<(), Error> {
        with_bits_mut!(&mut self.0, bits => bits.insert_batch(kernel, batch))
    }
}

// Some kinds have `()` for options, but `with_type` passes them all alike.
#[allow(clippy::unit_arg)]
impl Build for Dynamic {
    type Options = Choice;

    fn kind(choice: Choice) -> FilterKind {
        choice.kind.unwrap_or(FilterKind::Blocked)
    }

    fn plan(request: Request, choice: Choice) -> Result<(Shape, Choice), Error> {
        with_type!(choice.checked_kind()?, K => K::plan(request, choice.get()).map(Choice::of::<K>))
    }

    fn planned_size(shape: Shape, choice: Choice) -> u64 {
        with_type!(Self::kind(choice), K => K::planned_size(shape, choice.get()))
    }

    fn planned_fpp(shape: Shape, choice: Choice, keys: u64) -> f64 {
        with_type!(Self::kind(choice), K => K::planned_fpp(shape, choice.get(), keys))
    }

    fn target_fpp(shape: Shape, choice: Choice) -> f64 {
        with_type!(Self::kind(choice), K => K::target_fpp(shape, choice.get()))
    }

    fn create(shape: Shape, choice: Choice) -> Result<Self, Error> {
        let mut new =
            with_type!(Self::kind(choice), K => Self::new(K::create(shape, choice.get())?));
        // The key that finds it just at capacity still has the planned rate.
        (new.1.room, new.1.has_keys) = (shape.capacity.saturating_add(1), Some(false));
        Ok(new)
    }

    fn collect(keys: Collected, choice: Choice) -> Result<Self, Error> {
        let kind = choice.checked_kind()?;
        with_type!(kind, K => K::collect(keys, choice.get()).map(Self::new))
    }

    fn parameters(&self) -> (Shape, Choice) {
        fn of<K: Build<Options: Chosen>>(bits: &K) -> (Shape, Choice) {
            Choice::of::<K>(bits.parameters())
        }
        with_bits!(&self.0, bits => of(bits))
    }

    fn capacity(&self) -> u64 {
        with_bits!(&self.0, bits => bits.capacity())
    }

    fn health(&self) -> Health {
        with_bits!(&self.0, bits => bits.health())
    }

    fn health_of_fullest_array(&self) -> Health {
        with_bits!(&self.0, bits => bits.health_of_fullest_array())
    }

    fn is_empty(&self) -> bool {
        with_bits!(&self.0, bits => bits.is_empty())
    }

    #[inline(never)]
    fn awaits_time(&self) -> bool {
        with_bits!(&self.0, bits => bits.awaits_time())
    }

    #[inline(always)]
    fn guard(&self) -> Option<&Guard> {
        Some(&self.1)
    }

    #[inline(always)]
    fn guard_mut(&mut self) -> Option<&mut Guard> {
        Some(&mut self.1)
    }
}

impl Stored for Dynamic {
    fn store(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        with_bits!(&self.0, bits => bits.store(sink))
    }

    fn restore(saved: &Saved<'_>, next_array: NextArray<'_>) -> Result<Self, Error> {
        with_type!(saved.kind, K => K::restore(saved, next_array).map(Self::new))
    }
}

impl Viewable for Dynamic {}
