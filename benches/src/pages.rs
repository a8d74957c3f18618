//! Huge pages for the Rust peers, which do not ask for them. bloomline and Boost do.

use std::cell::Cell;

thread_local! {
    static WANTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`. If `wanted`, on Linux, what it allocates on this thread asks for huge pages.
pub fn huge_if<T>(wanted: bool, work: impl FnOnce() -> T) -> T {
    let before = WANTED.replace(wanted);
    let result = work();
    WANTED.set(before);
    result
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod linux {
    use std::alloc::{GlobalAlloc, Layout, System};

    const HUGE_PAGE: usize = 2 << 20;

    #[global_allocator]
    static ALLOCATOR: Advising = Advising;

    struct Advising;

    fn advise(memory: *mut u8, size: usize) -> *mut u8 {
        if size >= HUGE_PAGE && !memory.is_null() && super::WANTED.get() {
            let skipped = memory.align_offset(HUGE_PAGE);
            let (start, len) = (memory.wrapping_add(skipped), size.saturating_sub(skipped));
            // SAFETY: this advice changes no contents, and a refusal leaves ordinary pages.
            unsafe { libc::madvise(start.cast(), len, libc::MADV_HUGEPAGE) };
        }
        memory
    }

    // SAFETY: every call goes to `System` unchanged.
    unsafe impl GlobalAlloc for Advising {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: the caller's contract is `System`'s.
            advise(unsafe { System.alloc(layout) }, layout.size())
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            // SAFETY: as above.
            advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
        }

        unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            // SAFETY: as above.
            advise(unsafe { System.realloc(memory, layout, size) }, size)
        }

        unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
            // SAFETY: as above.
            unsafe { System.dealloc(memory, layout) }
        }
    }
}
