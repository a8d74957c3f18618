//! The allocator. Rust ends the process when a small allocation fails, so those fall back on a reserve.
//! Large ones are tried beforehand, and give an error.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Enough for an error's message, or for a copy of a key that is too short to be checked beforehand.
#[repr(align(64))]
struct Slot(UnsafeCell<[u8; 16 << 10]>);

struct WithReserve {
    slots: [Slot; u64::BITS as usize],
    /// A bit for each slot.
    taken: AtomicU64,
}

// SAFETY: only the thread that set a slot's bit gets its address.
unsafe impl Sync for WithReserve {}

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve {
    slots: [const { Slot(UnsafeCell::new([0; _])) }; _],
    taken: AtomicU64::new(0),
};

impl WithReserve {
    /// `block`, or if that is null a slot of zeros, or else null.
    fn or_slot(&self, block: *mut u8, layout: Layout) -> *mut u8 {
        let fits = layout.size() <= size_of::<Slot>() && layout.align() <= align_of::<Slot>();
        let take_first = |taken: u64| Some(taken | taken.checked_add(1)?);
        if block.is_null()
            && fits
            && let Ok(taken) = self.taken.fetch_update(Acquire, Relaxed, take_first)
        {
            let slot = self.slots[taken.trailing_ones() as usize].0.get();
            // SAFETY: the slot was just taken.
            unsafe { slot.write_bytes(0, 1) };
            return slot.cast();
        }
        block
    }

    fn index_of(&self, block: *mut u8) -> Option<usize> {
        let index = block.addr().wrapping_sub(self.slots.as_ptr().addr()) / size_of::<Slot>();
        (index < self.slots.len()).then_some(index)
    }
}

// SAFETY: a block is the system's, or a slot that suits its layout, and goes back where it came from.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.or_slot(unsafe { System.alloc(layout) }, layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.or_slot(unsafe { System.alloc_zeroed(layout) }, layout)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.index_of(block) {
            Some(index) => _ = self.taken.fetch_and(!(1 << index), Release),
            // SAFETY: the contract is the same.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the contract is the same, and it makes the new layout valid.
        unsafe {
            if self.index_of(block).is_none() {
                let resized = System.realloc(block, layout, size);
                if !resized.is_null() {
                    return resized;
                }
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
