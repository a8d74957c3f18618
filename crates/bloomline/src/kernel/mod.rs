//! The instruction sets, and the choice between them.
//!
//! Filters write their logic once, over [`Simd`] and [`Lanes`]. Each kernel has one entry point,
//! compiled with its CPU features on, into which that logic is inlined. An x86-64 target without
//! SSE2, such as an operating system's, may not touch vector registers and has only the portable one.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
mod chunked;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod inline;
mod portable;

use core::fmt;
#[cfg(feature = "std")]
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) use chunked::ChunkSimd;
pub(crate) use portable::Portable;

use crate::block::{Block, LANES};

/// An instruction set that this CPU has. All kernels set the same bits.
///
/// Filters use the fastest one unless told otherwise, so this is for logs, tests and benchmarks.
///
/// ```
/// use bloomline::{BlockedFilter, Kernel};
///
/// let mut filter = BlockedFilter::new(1000, 0.01)?;
/// filter.insert("key");
/// for kernel in Kernel::available() {
///     filter.set_kernel(kernel);
///     assert!(filter.contains("key"), "{kernel} lost the key");
/// }
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kernel(InstructionSet);

#[derive(Clone, Copy, PartialEq, Eq)]
enum InstructionSet {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512(avx512::Avx512),
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2(avx2::Avx2),
    Portable(Portable),
}

impl Kernel {
    /// The fastest kernel that this CPU runs.
    pub fn detect() -> Self {
        Self::available()
            .next()
            .expect("the portable kernel runs everywhere")
    }

    /// Every kernel that this CPU runs, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let detected = [
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            avx512::Avx512::detect().map(InstructionSet::Avx512),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            avx2::Avx2::detect().map(InstructionSet::Avx2),
            Some(InstructionSet::Portable(Portable)),
        ];
        detected.into_iter().flatten().map(Self)
    }

    /// `"avx512"`, `"avx2"` or `"portable"`. Later releases may add others.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            InstructionSet::Avx512(_) => "avx512",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            InstructionSet::Avx2(_) => "avx2",
            InstructionSet::Portable(_) => "portable",
        }
    }

    #[inline(always)]
    pub(crate) fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        match self.0 {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            InstructionSet::Avx512(simd) => simd.run(job, target),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            InstructionSet::Avx2(simd) => simd.run(job, target),
            InstructionSet::Portable(simd) => simd.run(job, target),
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Work for a kernel. It and all that it calls must be `#[inline(always)]`, or they are compiled
/// without the kernel's features.
///
/// The target is an argument of its own so that the compiler knows that nothing aliases it, and
/// keeps its fields in registers.
pub(crate) trait Job<Target>: Sized {
    type Output;

    fn run<S: Simd>(self, simd: S, target: Target) -> Self::Output;

    /// The same work, on a kernel that can take keys by the chunk.
    #[inline(always)]
    fn run_chunked<S: ChunkSimd>(self, simd: S, target: Target) -> Self::Output {
        self.run(simd, target)
    }
}

/// Proof that the CPU has an instruction set, and the only source of its vectors.
pub(crate) trait Simd: Copy {
    type Lanes: Lanes;

    /// The kernel's one entry point.
    fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output;

    fn lanes(self, lanes: [u32; LANES]) -> Self::Lanes;

    fn splat(self, value: u32) -> Self::Lanes;

    #[inline(always)]
    fn load(self, block: &Block) -> Self::Lanes {
        self.lanes(block.lanes())
    }

    /// Reads a block that other threads may be writing, as eight relaxed loads would.
    ///
    /// A vector load that races with a write is undefined behaviour in Rust, but not in assembly,
    /// where each byte is simply one that the block held. Bits mean the same in any such mix.
    #[cfg(feature = "std")]
    #[inline(always)]
    fn load_shared(self, block: &[AtomicU64; 8]) -> Self::Lanes {
        let mut words = [0; 8];
        for (word, shared) in words.iter_mut().zip(block) {
            *word = shared.load(Relaxed);
        }
        self.load(&Block::from_words(words))
    }
}

/// A block in registers. Operations work lane by lane and wrap; shifts are by less than 32.
pub(crate) trait Lanes: Copy {
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// `self & !other`
    fn without(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn shift_left_by(self, counts: Self) -> Self;
    fn shift_right(self, count: u32) -> Self;
    fn is_zero(self) -> bool;
    fn to_array(self) -> [u32; LANES];

    #[inline(always)]
    fn count_nonzero(self) -> u32 {
        let mut count = 0;
        for lane in self.to_array() {
            count += u32::from(lane != 0);
        }
        count
    }

    /// Whether every bit of `mask` is set.
    #[inline(always)]
    fn covers(self, mask: Self) -> bool {
        mask.without(self).is_zero()
    }

    #[inline(always)]
    fn to_block(self) -> Block {
        Block::from_lanes(self.to_array())
    }
}

/// Starts loading the cache line of `value`, where the CPU has a way to ask.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_address(core::ptr::from_ref(value).cast(), Cache::L2);
}

/// How near a prefetch brings its line.
#[derive(Clone, Copy)]
pub(crate) enum Cache {
    /// For the bytes of keys. Asked for L2, a Zen 5 now and then fetches none of them in time.
    L1,
    /// For blocks. On most CPUs it can have several times more lines on their way than L1 can.
    L2,
}

/// [`prefetch`] for any address, valid or not.
#[inline(always)]
pub(crate) fn prefetch_address(_address: *const u8, _into: Cache) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has SSE, and a prefetch has no effect that a program can see.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match _into {
            Cache::L1 => _mm_prefetch::<_MM_HINT_T0>(_address.cast()),
            Cache::L2 => _mm_prefetch::<_MM_HINT_T1>(_address.cast()),
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every AArch64 CPU has PRFM, which has no effect that a program can see.
    unsafe {
        use core::arch::asm;
        match _into {
            Cache::L1 => {
                asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags))
            }
            Cache::L2 => {
                asm!("prfm pldl2keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags))
            }
        }
    }
}

/// Asks the CPU where `std` allows it, and the build's target features otherwise.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
macro_rules! cpu_has {
    ($($feature:tt),*) => {{
        #[cfg(feature = "std")]
        let has_all = $(std::arch::is_x86_feature_detected!($feature))&&*;
        #[cfg(not(feature = "std"))]
        let has_all = cfg!(all($(target_feature = $feature),*));
        has_all
    }};
}
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use cpu_has;
