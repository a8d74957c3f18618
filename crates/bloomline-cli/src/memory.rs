//! Ends with an error, where Rust would abort, if an allocation that cannot fail does.
//!
//! The large ones can fail, so the allocator itself must not stop the process.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

extern "C" fn exit_with_error(_: libc::c_int) {
    let message = b"bloomline: out of memory; allow it more, or use a smaller filter\n";
    let _ = rustix::io::write(std::io::stderr(), message);
    signal_hook::low_level::exit(2);
}

fn noted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        // SAFETY: the handler writes and exits, which is async-signal-safe.
        unsafe { libc::signal(libc::SIGABRT, exit_with_error as *const () as usize) };
    }
    memory
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every call goes to `System` unchanged, under the caller's contract.
#[allow(unsafe_op_in_unsafe_fn)]
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        noted(System.alloc(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        noted(System.alloc_zeroed(layout))
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        noted(System.realloc(memory, layout, size))
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        System.dealloc(memory, layout);
    }
}
