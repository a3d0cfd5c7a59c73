//! Bump allocation, in chunks that a collection frees all at once.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;

const CHUNK_BYTES: usize = 16 << 10;
const ALIGNMENT: usize = 8;

type Chunk = Box<[MaybeUninit<u64>]>;

thread_local! {
    static NEXT: Cell<usize> = const { Cell::new(0) };
    static END: Cell<usize> = const { Cell::new(0) };
    static TAKEN: Cell<usize> = const { Cell::new(0) };
    static CHUNKS: RefCell<Vec<Chunk>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
pub fn used_bytes() -> usize {
    TAKEN.get() - (END.get() - NEXT.get())
}

/// As `used_bytes`, with the rest of the last chunk.
#[inline(always)]
pub fn taken_bytes() -> usize {
    TAKEN.get()
}

/// Runs `copy` in an empty space, and then frees the old one.
pub fn replace<R>(copy: impl FnOnce() -> R) -> R {
    let _old = CHUNKS.take();
    [&NEXT, &END, &TAKEN].into_iter().for_each(|counter| counter.set(0));
    copy()
}

/// Room for `count` of `T`, not yet written.
#[inline(always)]
pub(super) fn reserve<T>(count: usize) -> *mut T {
    let (bytes, mut at) = ((count * size_of::<T>()).next_multiple_of(ALIGNMENT), NEXT.get());
    // Taking the last byte too would let an empty request have address 0.
    if bytes < END.get() - at {
        NEXT.set(at + bytes);
    } else {
        at = from_new_chunk(bytes);
    }
    std::ptr::with_exposed_provenance_mut(at)
}

#[cold]
#[inline(never)]
fn from_new_chunk(bytes: usize) -> usize {
    let is_large = bytes > CHUNK_BYTES / 4;
    let size = if is_large { bytes } else { CHUNK_BYTES };
    let start = CHUNKS.with_borrow_mut(|chunks| {
        chunks.push_mut(Box::new_uninit_slice(size / ALIGNMENT)).as_mut_ptr().expose_provenance()
    });
    TAKEN.set(TAKEN.get() + size);
    if !is_large {
        NEXT.set(start + bytes);
        END.set(start + size);
    }
    start
}

#[inline(always)]
pub(super) fn place<T>(object: T) -> &'static T {
    let room = reserve::<T>(1);
    // SAFETY: the room is fresh and aligned, and lasts until a collection.
    unsafe {
        room.write(object);
        &*room
    }
}

#[inline]
pub(super) fn filled<T: Copy>(count: usize, with: T) -> &'static [Cell<T>] {
    // SAFETY: as in `place`.
    let room = unsafe { std::slice::from_raw_parts_mut(reserve::<MaybeUninit<T>>(count), count) };
    room.fill(MaybeUninit::new(with));
    // SAFETY: it has just been filled.
    Cell::from_mut(unsafe { room.assume_init_mut() }).as_slice_of_cells()
}
