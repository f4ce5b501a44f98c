//! Starts every large buffer on a cache line, so that a routed row shares none with the rows beside it.

use std::alloc::{GlobalAlloc, Layout, System};

const CACHE_LINE: usize = 64;
const LARGE: usize = 1 << 16;

struct Aligning;

#[global_allocator]
static ALLOCATOR: Aligning = Aligning;

fn aligned(layout: Layout) -> Layout {
    if layout.size() < LARGE { layout } else { layout.align_to(CACHE_LINE).unwrap_or(layout) }
}

// SAFETY: `System` frees each block with the layout that it was made with, which is at least as strict as the one asked for.
unsafe impl GlobalAlloc for Aligning {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc(aligned(layout)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(aligned(layout)) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, aligned(layout)) }
    }
}
