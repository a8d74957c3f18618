//! Asking for memory before it is needed.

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
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch has no effect that a program can see.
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
