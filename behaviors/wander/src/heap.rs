//! What vectors, colors, strings, lists and maps have in common.
//!
//! They are bump-allocated, and the live ones are copied to fresh space between runs, when no
//! value is held in a compiled function's locals. Within a run, the step budget bounds the
//! garbage. A list or map is changed in place unless it is marked shared.

mod list;
mod map;
pub mod space;
mod text;

use std::cell::Cell;

pub use list::List;
pub use map::Map;
use playcrew_guest::Vec3;
use playcrew_guest::glam::Vec4;
pub use text::Text;
use wander_abi::{offset, tag};

use crate::meter::{Outcome, charge, charge_bytes};
use crate::value::{Object, Value, View};

const MAX_VALUE_BYTES: usize = 16 << 20;
const MAX_DEPTH: u8 = 128;

/// Where an object went, once the collection under way has copied it.
type Forwarding<T> = Cell<Option<&'static T>>;

#[repr(C)]
pub struct Lanes<const N: usize> {
    forwarded: Forwarding<Self>,
    pub lanes: [f32; N],
}

const _: () = assert!(std::mem::offset_of!(Lanes<3>, lanes) == offset::LANES);

impl Object for Lanes<3> {
    const TAG: u32 = tag::VECTOR;
}

impl Object for Lanes<4> {
    const TAG: u32 = tag::COLOR;
}

impl<const N: usize> Lanes<N> {
    #[inline(always)]
    fn new(lanes: [f32; N]) -> &'static Self {
        space::place(Self { forwarded: Cell::new(None), lanes })
    }

    fn evacuate(&self) -> &'static Self {
        copy_once(&self.forwarded, || Self::new(self.lanes))
    }
}

impl From<Vec3> for Value {
    #[inline(always)]
    fn from(vector: Vec3) -> Self {
        Self::of(Lanes::new(vector.to_array()))
    }
}

impl From<Vec4> for Value {
    fn from(color: Vec4) -> Self {
        Self::of(Lanes::new(color.to_array()))
    }
}

fn copy_once<T>(forwarded: &Forwarding<T>, copy: impl FnOnce() -> &'static T) -> &'static T {
    let copy = forwarded.get().unwrap_or_else(copy);
    forwarded.set(Some(copy));
    copy
}

/// Checks the size limit and charges for an allocation of at least `size` bytes. Returns how many
/// bytes to allocate, which is `wanted` if the limit allows.
#[inline]
fn charge_allocation(size: usize, wanted: usize) -> Outcome<usize> {
    if size > MAX_VALUE_BYTES {
        return Err("a string, list or map is at most 16 MiB".into());
    }
    let room = wanted.clamp(size, MAX_VALUE_BYTES);
    charge_bytes(room).map(|()| room)
}

/// The sharing flag and nesting depth of a list or a map.
#[derive(Clone)]
#[repr(C)]
struct Header {
    /// Whether it may be referenced twice, so that it must be copied before a change.
    shared: Cell<bool>,
    /// The nesting depth, including itself. It can be too high after a removal.
    depth: Cell<u8>,
}

impl Header {
    fn unshared(depth: u8) -> Self {
        Self { shared: Cell::new(false), depth: Cell::new(depth) }
    }

    /// Updates the depth for an `item` that is being inserted, and returns whether the container
    /// may have become deeper.
    #[inline]
    fn note_depth(&self, item: Value) -> Outcome<bool> {
        if item.depth() < self.depth.get() {
            return Ok(false);
        }
        if item.depth() >= MAX_DEPTH && item.measure()? >= MAX_DEPTH {
            return Err(format!("a value is nested at most {MAX_DEPTH} deep").into());
        }
        self.depth.set(self.depth.get().max(item.depth() + 1));
        Ok(true)
    }
}

impl Value {
    #[inline(always)]
    fn header(self) -> Option<&'static Header> {
        let list = self.object().map(|list: &List| &list.header);
        list.or_else(|| self.object().map(|map: &Map| &map.header))
    }

    #[inline]
    fn depth(self) -> u8 {
        self.header().map_or(0, |it| it.depth.get())
    }

    /// Brings its recorded depth down to the true one.
    fn measure(self) -> Outcome<u8> {
        let deepest = |so_far: u8, item: Self| -> Outcome<u8> {
            charge(1)?;
            Ok(if item.depth() > so_far { so_far.max(item.measure()?) } else { so_far })
        };
        let below = match self.view() {
            View::List(list) => list.values().try_fold(0, deepest)?,
            View::Map(map) => map.pairs().map(|(_, it)| it).try_fold(0, deepest)?,
            _ => return Ok(0),
        };
        if let Some(it) = self.header() {
            it.depth.set(below.saturating_add(1));
        }
        Ok(self.depth())
    }

    #[inline]
    pub fn shared(self) -> Self {
        if let Some(it) = self.header() {
            it.shared.set(true);
        }
        self
    }

    /// For an item that is read in order to be changed: marks it as shared if its container is.
    #[inline]
    pub fn inherit_sharing(self, container: Self) -> Self {
        if container.header().is_some_and(|it| it.shared.get()) { self.shared() } else { self }
    }

    /// Copies the value to the new space. A list or map is marked as shared exactly if it is
    /// reached twice.
    #[inline(always)]
    pub fn evacuate(self) -> Self {
        if self.tag() <= tag::ENTITY { self } else { self.copied() }
    }

    #[inline(never)]
    fn copied(self) -> Self {
        match self.tag() {
            tag::VECTOR => self.object().map(Lanes::<3>::evacuate).into(),
            tag::COLOR => self.object().map(Lanes::<4>::evacuate).into(),
            tag::TEXT => self.object().map(Text::evacuate).into(),
            tag::LIST => self.object().map(List::evacuate).into(),
            tag::MAP => self.object().map(Map::evacuate).into(),
            _ => self,
        }
    }
}
