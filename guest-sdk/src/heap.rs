//! The guest's heap and its `save` and `restore` exports.
//!
//! All guest state lies between `__global_base` and the break, the break itself
//! included, so a copy of that range is a whole snapshot. Std's allocator takes
//! fresh pages after each restore and would leak.

use core::arch::wasm32::{memory_grow, memory_size};
use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dlmalloc::Dlmalloc;

const PAGE: usize = 65_536;

unsafe extern "C" {
    static mut __global_base: u8;
    static mut __heap_base: u8;
}

/// Bytes handed to the allocator so far.
static USED: AtomicUsize = AtomicUsize::new(0);

fn heap_break() -> usize {
    (&raw mut __heap_base as usize).next_multiple_of(16) + USED.load(Relaxed)
}

struct Break;

// SAFETY: `alloc` hands out each range above the break once, inside linear memory.
unsafe impl dlmalloc::Allocator for Break {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let start = heap_break();
        let missing = start.saturating_add(size).div_ceil(PAGE).saturating_sub(memory_size::<0>());
        if missing > 0 && memory_grow::<0>(missing) == usize::MAX {
            return (null_mut(), 0, 0);
        }
        USED.fetch_add(size, Relaxed);
        (start as *mut u8, size, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    // Memory past a restored break holds old data.
    fn allocates_zeros(&self) -> bool {
        false
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

struct Heap(UnsafeCell<Dlmalloc<Break>>);

// SAFETY: a guest has one thread.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap(UnsafeCell::new(Dlmalloc::new_with_allocator(Break)));

// SAFETY: dlmalloc keeps the contract, and never calls back into itself.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { (*self.0.get()).malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { (*self.0.get()).free(block, layout.size(), layout.align()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { (*self.0.get()).realloc(block, layout.size(), layout.align(), size) }
    }
}

/// Returns the address of a (start, length) pair, as the component ABI wants of a list.
#[unsafe(export_name = "save")]
extern "C" fn save() -> *const [AtomicUsize; 2] {
    static IMAGE: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];
    let base = &raw mut __global_base as usize;
    IMAGE[0].store(base, Relaxed);
    IMAGE[1].store(heap_break() - base, Relaxed);
    &IMAGE
}

#[unsafe(export_name = "restore")]
unsafe extern "C" fn restore(image: *const u8, length: usize) {
    // SAFETY: the host passes what `save` returned. The stack lies below the
    // base, and the image's own block vanishes with the heap that held it.
    unsafe { std::ptr::copy(image, &raw mut __global_base, length) }
}
