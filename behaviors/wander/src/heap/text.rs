//! Strings. Each is the start of a buffer, and the longest string of a buffer grows into its
//! spare room. So building one piece by piece takes linear time.

use std::cell::Cell;
use std::hash::Hasher;
use std::mem::offset_of;
use std::ops::{Deref, Range};

use rustc_hash::FxHasher;
use wander_abi::{offset, tag};

use super::{Forwarding, charge_allocation, copy_once, space};
use crate::meter::{Outcome, charge_bytes};
use crate::value::Object;

/// Below this, a loop is quicker than the call that `memory.copy` makes.
const SHORT: usize = 16;

/// Its bytes follow it.
struct Buffer {
    forwarded: Forwarding<Self>,
    used: Cell<usize>,
    capacity: usize,
}

impl Buffer {
    #[inline]
    fn new(capacity: usize) -> &'static Self {
        let room = space::reserve::<u8>(size_of::<Self>() + capacity).cast::<Self>();
        // SAFETY: the room is fresh and aligned, and lasts until a collection.
        unsafe {
            room.write(Self { forwarded: Cell::new(None), used: Cell::new(0), capacity });
            &*room
        }
    }

    #[inline(always)]
    fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(std::ptr::from_ref(self).addr() + size_of::<Self>())
    }

    /// Callers make room first.
    #[inline]
    fn append(&self, piece: &[u8]) {
        let end = self.start().wrapping_add(self.used.get());
        // SAFETY: no string reaches past `used`, so nothing else has these bytes.
        unsafe {
            if piece.len() < SHORT {
                (0..).zip(piece).for_each(|(at, byte)| end.add(at).write_volatile(*byte));
            } else {
                end.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
            }
        }
        self.used.set(self.used.get() + piece.len());
    }

    #[inline(always)]
    fn first(&self, length: usize) -> &'static [u8] {
        // SAFETY: callers ask for no more than is used, which never changes.
        unsafe { std::slice::from_raw_parts(self.start(), length) }
    }
}

#[derive(Clone)]
#[repr(C)]
pub struct Text {
    forwarded: Forwarding<Self>,
    /// 0 until it is needed.
    hash: Cell<u32>,
    /// Where it was last found: among a map's entries, or the input's actions.
    pub last_entry: Cell<usize>,
    buffer: &'static Buffer,
    length: usize,
    characters: usize,
}

const _: () = assert!(
    offset_of!(Text, hash) == offset::HASH && offset_of!(Text, last_entry) == offset::LAST_ENTRY
);

thread_local! {
    /// The string that was last sliced, one of its characters, and the byte at which that starts.
    static CURSOR: Cell<(*const Text, usize, usize)> = const { Cell::new((std::ptr::null(), 0, 0)) };
    /// The strings of one ASCII character that have been asked for since the last collection.
    static LETTERS: [Cell<Option<&'static Text>>; 128] = const { [const { Cell::new(None) }; 128] };
}

#[inline]
fn characters_in(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

impl Object for Text {
    const TAG: u32 = tag::TEXT;
}

impl Deref for Text {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        // SAFETY: only whole strings are appended to a buffer.
        unsafe { str::from_utf8_unchecked(self.buffer.first(self.length)) }
    }
}

impl PartialEq for Text {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.length == other.length && self.has_bytes_of(other)
    }
}

impl Text {
    #[inline]
    fn all_of(buffer: &'static Buffer, characters: usize) -> &'static Self {
        let (forwarded, hash) = (Cell::new(None), Cell::new(0));
        space::place(Self {
            forwarded,
            hash,
            last_entry: Cell::new(0),
            buffer,
            length: buffer.used.get(),
            characters,
        })
    }

    /// For text whose size is bounded or already paid for.
    pub fn trusted(text: &str) -> &'static Self {
        let buffer = Buffer::new(text.len());
        buffer.append(text.as_bytes());
        Self::all_of(buffer, characters_in(text))
    }

    /// Also computes the hash, which lets compiled code tell strings apart quickly.
    pub fn hashed(text: &str) -> &'static Self {
        let made = Self::trusted(text);
        made.compute_hash();
        made
    }

    pub fn forget_caches() {
        CURSOR.set((std::ptr::null(), 0, 0));
        LETTERS.with(|letters| letters.iter().for_each(|it| it.set(None)));
    }

    #[inline]
    pub fn new(text: &str) -> Outcome<&'static Self> {
        if let &[letter] = text.as_bytes() {
            return Ok(LETTERS
                .with(|letters| copy_once(&letters[usize::from(letter)], || Self::hashed(text))));
        }
        charge_allocation(text.len(), text.len() + size_of::<Self>() + size_of::<Buffer>())
            .map(|_| Self::trusted(text))
    }

    pub fn plus(&self, piece: &str) -> Outcome<&'static Self> {
        let (mut buffer, length) = (self.buffer, self.length + piece.len());
        if buffer.used.get() != self.length || length > buffer.capacity {
            buffer = Buffer::new(charge_allocation(length, length + length / 2 + 2 * SHORT)?);
            buffer.append(self.as_bytes());
        }
        charge_bytes(piece.len())?;
        buffer.append(piece.as_bytes());
        Ok(Self::all_of(buffer, self.characters + characters_in(piece)))
    }

    fn has_bytes_of(&self, other: &Self) -> bool {
        // The next charge stops a run that this has put over its budget.
        _ = charge_bytes(self.length * 4);
        self.as_bytes().first() == other.as_bytes().first() && self.as_bytes() == other.as_bytes()
    }

    #[inline(always)]
    pub fn hash(&self) -> u32 {
        if self.hash.get() == 0 {
            self.compute_hash();
        }
        self.hash.get()
    }

    #[inline(never)]
    fn compute_hash(&self) {
        _ = charge_bytes(self.length);
        let mut hasher = FxHasher::default();
        hasher.write(self.as_bytes());
        self.hash.set((hasher.finish() as u32).max(1));
    }

    /// Charges for reading the whole text, and returns it.
    pub fn scanned(&self) -> Outcome<&str> {
        charge_bytes(self.length * 4).map(|()| &**self)
    }

    pub fn characters(&self) -> usize {
        self.characters
    }

    /// The byte offset of a character. It starts from the last lookup, so that a loop over indices
    /// takes linear time.
    fn byte_of(&self, character: usize) -> Outcome<usize> {
        let (last, at, byte) = CURSOR.get();
        let (at, byte) = if std::ptr::eq(last, self) { (at, byte) } else { (0, 0) };
        charge_bytes(at.abs_diff(character) * 4)?;
        let found = match character.checked_sub(at) {
            Some(ahead) => self[byte..]
                .char_indices()
                .nth(ahead)
                .map_or(self.length, |(offset, _)| byte + offset),
            None => self[..byte]
                .char_indices()
                .nth_back(at - character - 1)
                .map_or(0, |(offset, _)| offset),
        };
        CURSOR.set((self, character, found));
        Ok(found)
    }

    /// By character. The range must be within it.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Outcome<&'static Self> {
        let is_ascii = self.characters == self.length;
        Self::new(
            &self[if is_ascii {
                range
            } else {
                self.byte_of(range.start)?..self.byte_of(range.end)?
            }],
        )
    }

    pub(super) fn evacuate(&self) -> &'static Self {
        let old = self.buffer;
        let copy = || {
            let buffer = Buffer::new(old.used.get());
            buffer.append(old.first(old.used.get()));
            buffer
        };
        copy_once(&self.forwarded, || {
            let (forwarded, buffer) = (Cell::new(None), copy_once(&old.forwarded, copy));
            space::place(Self { forwarded, buffer, ..self.clone() })
        })
    }
}
