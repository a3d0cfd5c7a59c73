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
use wander_abi::tag;

use crate::meter::{Outcome, charge, charge_bytes};
use crate::value::{Object, Value, View};

const MAX_VALUE_BYTES: usize = 16 << 20;
const MAX_DEPTH: u8 = 128;

/// Where an object went, once the collection under way has copied it.
type Moved<T> = Cell<Option<&'static T>>;

pub struct Lanes<const N: usize> {
    moved: Moved<Self>,
    pub lanes: [f32; N],
}

impl Object for Lanes<3> {
    const TAG: u32 = tag::VECTOR;
}

impl Object for Lanes<4> {
    const TAG: u32 = tag::COLOR;
}

impl<const N: usize> Lanes<N> {
    #[inline(always)]
    fn new(lanes: [f32; N]) -> &'static Self {
        space::place(Self { moved: Cell::new(None), lanes })
    }

    fn kept(&self) -> &'static Self {
        made_once(&self.moved, || Self::new(self.lanes))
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

fn made_once<T>(moved: &Moved<T>, copy: impl FnOnce() -> &'static T) -> &'static T {
    let copy = moved.get().unwrap_or_else(copy);
    moved.set(Some(copy));
    copy
}

/// Checks and pays for the room that a value of `size` bytes is about to take, and says how much
/// that is when it may want up to `wanted`.
#[inline]
fn admit(size: usize, wanted: usize) -> Outcome<usize> {
    if size > MAX_VALUE_BYTES {
        return Err("a string, list or map is at most 16 MiB".into());
    }
    let room = wanted.clamp(size, MAX_VALUE_BYTES);
    charge_bytes(room).map(|()| room)
}

/// How a list or a map is held.
#[derive(Clone)]
#[repr(C)]
struct Holding {
    /// Whether it may have two holders, so that a change must be made to a copy.
    shared: Cell<bool>,
    /// Counting itself. It can be too high after a removal.
    depth: Cell<u8>,
}

impl Holding {
    fn sole(depth: u8) -> Self {
        Self { shared: Cell::new(false), depth: Cell::new(depth) }
    }

    /// Notes that `item` is going in, and says whether that makes the holder deeper.
    #[inline]
    fn deepens(&self, item: Value) -> Outcome<bool> {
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
    fn holding(self) -> Option<&'static Holding> {
        let list = self.object().map(|list: &List| &list.holding);
        list.or_else(|| self.object().map(|map: &Map| &map.holding))
    }

    #[inline]
    fn depth(self) -> u8 {
        self.holding().map_or(0, |it| it.depth.get())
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
        self.holding().inspect(|it| it.depth.set(below.saturating_add(1)));
        Ok(self.depth())
    }

    #[inline]
    pub fn shared(self) -> Self {
        self.holding().inspect(|it| it.shared.set(true));
        self
    }

    /// For an item that is read in order to be changed. It has as many holders as `holder` has.
    #[inline]
    pub fn held_by(self, holder: Self) -> Self {
        if holder.holding().is_some_and(|it| it.shared.get()) { self.shared() } else { self }
    }

    /// Its copy in the new space. A list or map that is reached twice is shared, and no other is.
    #[inline(always)]
    pub fn kept(self) -> Self {
        if self.tag() <= tag::ENTITY { self } else { self.copied() }
    }

    #[inline(never)]
    fn copied(self) -> Self {
        match self.tag() {
            tag::VECTOR => self.object().map(Lanes::<3>::kept).into(),
            tag::COLOR => self.object().map(Lanes::<4>::kept).into(),
            tag::TEXT => self.object().map(Text::kept).into(),
            tag::LIST => self.object().map(List::kept).into(),
            tag::MAP => self.object().map(Map::kept).into(),
            _ => self,
        }
    }
}
