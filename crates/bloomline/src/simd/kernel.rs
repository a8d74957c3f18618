//! The instruction sets, and the choice between them.

use core::fmt;

use super::portable::Portable;
use super::vectors::{Job, Simd};
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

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
pub struct Kernel(pub(super) InstructionSet);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InstructionSet {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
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
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(InstructionSet::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(InstructionSet::Avx2),
            Some(InstructionSet::Portable(Portable)),
        ];
        detected.into_iter().flatten().map(Self)
    }

    /// `"avx512"`, `"avx2"` or `"portable"`. Later releases may add others.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2(_) => "avx2",
            InstructionSet::Portable(_) => "portable",
        }
    }

    /// Whether a blocked filter's single calls run inline. On x86-64 only those of the assembly do.
    #[inline(always)]
    pub(crate) fn inlines(self) -> bool {
        !cfg!(target_arch = "x86_64") || !matches!(self.0, InstructionSet::Portable(_))
    }

    #[inline(always)]
    pub(crate) fn run<T, J: Job<T>>(self, job: J, target: T) -> J::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512(simd) => simd.run(job, target),
            #[cfg(target_arch = "x86_64")]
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
