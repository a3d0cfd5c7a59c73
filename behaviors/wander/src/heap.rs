//! Where vectors, colors, strings, lists and maps live, and what they cost.
//!
//! Garbage is collected only between runs, when no value is held in a compiled function's
//! locals. Within a run, the step budget bounds it. A list or map is changed in place unless it
//! is marked shared; then the change is made to a copy.

use std::cell::Cell;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use playcrew_guest::behavior::scene;
use playcrew_guest::glam::Vec4;
use playcrew_guest::{Color, Value as Tree, Vec3};
use wander_abi::bits;

use crate::machine::{Halt, Outcome};
use crate::value::{Map, Value, View};

const MAX_VALUE_BYTES: usize = 16 << 20;
/// Well under the sandbox's cap, since growing a buffer briefly needs it twice.
const MAX_HEAP_BYTES: usize = 96 << 20;
const MAX_DEPTH: usize = 128;
const BYTES_PER_STEP: usize = 16;
pub const ITEM_BYTES: usize = 8;
pub const ENTRY_BYTES: usize = 48;

/// Compiled code counts these down in place.
#[repr(C)]
pub struct Meter {
    pub steps: AtomicI32,
    pub depth: AtomicI32,
}

pub static METER: Meter = Meter { steps: AtomicI32::new(0), depth: AtomicI32::new(0) };

pub fn charge(steps: usize) -> Outcome<()> {
    let left = METER.steps.load(Relaxed).saturating_sub_unsigned(steps as u32);
    METER.steps.store(left.max(-1), Relaxed);
    if left < 0 { Err(Halt::Overrun) } else { Ok(()) }
}

pub fn charge_bytes(bytes: usize) -> Outcome<()> {
    charge(bytes / BYTES_PER_STEP)
}

/// Pays for one more level of a walk through a nested value.
pub fn deeper(depth: usize) -> Outcome<usize> {
    charge(1)?;
    if depth < MAX_DEPTH {
        Ok(depth + 1)
    } else {
        Err(format!("a value is nested at most {MAX_DEPTH} deep").into())
    }
}

#[derive(Clone)]
pub enum Body {
    Free,
    Vector(Vec3),
    Color([f32; 4]),
    Text(Box<str>),
    List(Vec<Value>),
    Map(Box<Map>),
}

impl Body {
    fn bytes(&self) -> usize {
        size_of::<Object>()
            + match self {
                Self::Text(text) => text.len(),
                Self::List(items) => items.len() * ITEM_BYTES,
                Self::Map(map) => {
                    map.keys().map(|key| key.len() + ENTRY_BYTES).sum::<usize>() + ENTRY_BYTES
                }
                _ => 0,
            }
    }

    fn contents(&self) -> impl Iterator<Item = Value> {
        let items = if let Self::List(items) = self { &items[..] } else { &[] };
        let map = if let Self::Map(map) = self { Some(map) } else { None };
        items.iter().chain(map.into_iter().flat_map(|map| map.values())).copied()
    }
}

struct Object {
    body: Body,
    shared: Cell<bool>,
}

#[derive(Default)]
pub struct Heap {
    objects: Vec<Object>,
    free: Vec<usize>,
    live_bytes: usize,
    new_bytes: usize,
}

impl Heap {
    pub fn view(&self, value: Value) -> View<'_> {
        match value.bits() {
            number @ ..bits::NONE => View::Number(f64::from_bits(number)),
            flag @ (bits::TRUE | bits::FALSE) => View::Bool(flag == bits::TRUE),
            id @ bits::ENTITY..bits::OBJECT => View::Entity(id as u32),
            index @ bits::OBJECT.. => match &self.objects[index as u32 as usize].body {
                Body::Vector(vector) => View::Vector(*vector),
                Body::Color(color) => View::Color(Vec4::from_array(*color)),
                Body::Text(text) => View::Text(text),
                Body::List(items) => View::List(items),
                Body::Map(map) => View::Map(map),
                Body::Free => unreachable!("a held value is never collected"),
            },
            _ => View::None,
        }
    }

    pub fn is_true(&self, value: Value) -> bool {
        match self.view(value) {
            View::None => false,
            View::Bool(flag) => flag,
            View::Number(number) => number != 0.0,
            View::Entity(id) => scene::exists(id),
            View::Vector(_) | View::Color(_) => true,
            View::Text(text) => !text.is_empty(),
            View::List(items) => !items.is_empty(),
            View::Map(map) => !map.is_empty(),
        }
    }

    /// Checks and pays for a value of `size` bytes, of which `added` are about to be allocated.
    pub fn admit(&self, size: usize, added: usize) -> Outcome<()> {
        if size > MAX_VALUE_BYTES {
            return Err("a string, list or map is at most 16 MiB".into());
        }
        if self.live_bytes + self.new_bytes + added > MAX_HEAP_BYTES {
            return Err(
                "the scripts are out of memory; look for a list or map that only grows".into()
            );
        }
        charge_bytes(added)
    }

    /// As [`admit`](Self::admit), for a list or map that grows in place.
    pub fn grow(&mut self, size: usize, added: usize) -> Outcome<()> {
        self.admit(size, added)?;
        self.new_bytes += added;
        Ok(())
    }

    fn put(&mut self, body: Body) -> Value {
        self.new_bytes += body.bytes();
        let object = Object { body, shared: Cell::new(false) };
        let index = self.free.pop().unwrap_or(self.objects.len());
        match self.objects.get_mut(index) {
            Some(place) => *place = object,
            None => self.objects.push(object),
        }
        Value::from_bits(bits::OBJECT + index as u64)
    }

    pub fn add(&mut self, body: Body) -> Outcome {
        self.admit(body.bytes(), body.bytes())?;
        Ok(self.put(body))
    }

    pub fn vector(&mut self, vector: impl Into<Vec3>) -> Value {
        self.put(Body::Vector(vector.into()))
    }

    pub fn color(&mut self, color: Vec4) -> Value {
        self.put(Body::Color(color.to_array()))
    }

    /// Unchecked: for text whose size is bounded or already admitted.
    pub fn text(&mut self, text: impl Into<Box<str>>) -> Value {
        self.put(Body::Text(text.into()))
    }

    /// A list of values that another list or map still holds.
    pub fn list_of_shared(&mut self, items: Vec<Value>) -> Outcome {
        items.iter().for_each(|item| _ = self.share(*item));
        self.add(Body::List(items))
    }

    pub fn share(&self, value: Value) -> Value {
        value.object().inspect(|index| self.objects[*index].shared.set(true));
        value
    }

    /// An item read from `holder`. It has as many holders as that has.
    pub fn item_of(&self, holder: Value, item: Value) -> Value {
        if holder.object().is_some_and(|index| self.objects[index].shared.get()) {
            self.share(item)
        } else {
            item
        }
    }

    /// A list or map that may be changed: itself, or a copy if it is shared.
    pub fn edit(&mut self, mut value: Value) -> Outcome<(Value, &mut Body)> {
        let place = |value: Value| value.object().expect("the caller saw a list or map");
        let object = &self.objects[place(value)];
        if object.shared.get() {
            object.body.contents().for_each(|item| _ = self.share(item));
            value = self.add(object.body.clone())?;
        }
        Ok((value, &mut self.objects[place(value)].body))
    }

    pub fn equal(&self, a: Value, b: Value, depth: usize) -> Outcome<bool> {
        let depth = deeper(depth)?;
        let all = |pairs: &mut dyn Iterator<Item = (&Value, Option<&Value>)>| -> Outcome<bool> {
            for (a, b) in pairs {
                if !b.map_or(Ok(false), |b| self.equal(*a, *b, depth))? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        Ok(match (self.view(a), self.view(b)) {
            (View::None, View::None) => true,
            (View::Entity(a), View::Entity(b)) => a == b,
            (View::Vector(a), View::Vector(b)) => a == b,
            (View::Color(a), View::Color(b)) => a == b,
            (View::Text(a), View::Text(b)) => {
                charge_bytes(a.len().min(b.len())).map(|()| a == b)?
            }
            (View::List(a), View::List(b)) => {
                a.len() == b.len() && all(&mut a.iter().zip(b.iter().map(Some)))?
            }
            (View::Map(a), View::Map(b)) => {
                a.len() == b.len() && all(&mut a.iter().map(|(key, it)| (it, b.get(key))))?
            }
            (a, b) => a.number().is_some() && a.number() == b.number(),
        })
    }

    pub fn import(&mut self, tree: &Tree) -> Value {
        let body = match tree {
            Tree::None => return Value::NONE,
            Tree::Bool(flag) => return (*flag).into(),
            Tree::Number(number) => return (*number).into(),
            Tree::Entity(id) => return Value::entity(*id),
            Tree::Vector(vector) => Body::Vector(*vector),
            Tree::Color(Color { r, g, b, a }) => Body::Color([*r, *g, *b, *a]),
            Tree::Text(text) => Body::Text(text.as_str().into()),
            Tree::List(items) => Body::List(items.iter().map(|item| self.import(item)).collect()),
            Tree::Map(pairs) => Body::Map(Box::new(
                pairs.iter().map(|(key, it)| (key.as_str().into(), self.import(it))).collect(),
            )),
        };
        // The next charge stops a run that this has put over its budget.
        _ = charge_bytes(body.bytes());
        self.put(body)
    }

    pub fn export(&self, value: Value, depth: usize) -> Outcome<Tree> {
        let depth = deeper(depth)?;
        let copy = |text: &str| charge_bytes(text.len()).map(|()| text.to_owned());
        Ok(match self.view(value) {
            View::None => Tree::None,
            View::Bool(flag) => Tree::Bool(flag),
            View::Number(number) => Tree::Number(number),
            View::Entity(id) => Tree::Entity(id),
            View::Vector(vector) => Tree::Vector(vector),
            View::Color(it) => Tree::Color(Color { r: it.x, g: it.y, b: it.z, a: it.w }),
            View::Text(text) => Tree::Text(copy(text)?),
            View::List(items) => Tree::List(
                items.iter().map(|item| self.export(*item, depth)).collect::<Outcome<_>>()?,
            ),
            View::Map(map) => {
                let pairs =
                    map.iter().map(|(key, item)| Ok((copy(key)?, self.export(*item, depth)?)));
                Tree::Map(pairs.collect::<Outcome<_>>()?)
            }
        })
    }

    pub fn is_due(&self) -> bool {
        self.new_bytes > (self.live_bytes / 2).max(64 << 10)
    }

    /// Frees whatever `roots` do not lead to.
    pub fn collect(&mut self, roots: impl Iterator<Item = Value>) {
        let mut reached = vec![false; self.objects.len()];
        let mut waiting: Vec<_> = roots.filter_map(Value::object).collect();
        (self.live_bytes, self.new_bytes) = (0, 0);
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                self.live_bytes += self.objects[index].body.bytes();
                waiting.extend(self.objects[index].body.contents().filter_map(Value::object));
            }
        }
        self.objects.truncate(reached.iter().rposition(|kept| *kept).map_or(0, |last| last + 1));
        self.free.clear();
        self.free.extend((0..self.objects.len()).rev().filter(|index| !reached[*index]));
        self.free.iter().for_each(|index| self.objects[*index].body = Body::Free);
    }
}
