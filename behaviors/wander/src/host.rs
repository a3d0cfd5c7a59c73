//! Calls to the host: what they cost, and a write-back cache of transforms that saves most.
//!
//! A call begins by fetching, in one list, the transforms that the last one used. Writes to
//! those are queued in order, and handed over before anything that could observe them.

use std::cell::RefCell;

use playcrew_guest::behavior::scene::{self, Change, Part};
use playcrew_guest::{Entity, Vec3};
use rustc_hash::FxHashMap;

use crate::meter::{Outcome, charge};

const CALL_STEPS: usize = 8;
const MAX_QUEUED: usize = 4096;
/// Well inside what the host accepts. It judges the rest itself, and words the refusal.
const SURELY_ACCEPTED: f32 = 1e6;

struct Cached {
    parts: [Vec3; 3],
    is_root: bool,
    is_used: bool,
}

#[derive(Default)]
struct Cache {
    known: FxHashMap<Entity, Cached>,
    /// Used in this call, and so fetched for the next.
    used: Vec<Entity>,
    queued: Vec<Change>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

impl Cache {
    #[inline]
    fn get(&mut self, id: Entity) -> Option<&mut Cached> {
        let found = self.known.get_mut(&id);
        let is_noted = found.as_ref().map_or(self.used.last() == Some(&id), |it| it.is_used);
        if !is_noted && self.used.len() < crate::script::MAX_ENTITIES {
            self.used.push(id);
        }
        let found = found?;
        found.is_used = true;
        Some(found)
    }

    fn flush(&mut self) {
        if !self.queued.is_empty() {
            scene::change_all(&self.queued);
            self.queued.clear();
        }
    }
}

pub fn batched<R>(work: impl FnOnce() -> R) -> R {
    CACHE.with_borrow_mut(|cache| {
        cache.used.sort_unstable();
        cache.used.dedup();
        let fetched =
            if cache.used.is_empty() { Vec::new() } else { scene::placements(&cache.used) };
        cache.known.extend(fetched.into_iter().map(|it| {
            let parts = [it.pose.position, it.pose.rotation, it.pose.scale].map(Vec3::from);
            (it.id, Cached { parts, is_root: it.is_root, is_used: false })
        }));
        cache.used.clear();
    });
    let outcome = work();
    CACHE.with_borrow_mut(|cache| {
        cache.flush();
        cache.known.clear();
    });
    outcome
}

/// For an import that neither reads nor writes a transform.
#[inline]
pub fn ask<R>(import: impl FnOnce() -> R) -> Outcome<R> {
    charge(CALL_STEPS).map(|()| import())
}

/// For an import that may read transforms.
pub fn observe<R>(import: impl FnOnce() -> R) -> Outcome<R> {
    CACHE.with_borrow_mut(Cache::flush);
    ask(import)
}

/// For an import that may read transforms, and change that of `id`.
pub fn rearrange<R>(id: Entity, import: impl FnOnce() -> R) -> Outcome<R> {
    CACHE.with_borrow_mut(|cache| cache.known.remove(&id));
    observe(import)
}

pub fn exists(id: Entity) -> bool {
    // The next charge stops a run that this has put over its budget.
    _ = charge(CALL_STEPS);
    CACHE.with_borrow(|cache| cache.known.contains_key(&id)) || scene::exists(id)
}

/// A hit costs as many steps as a miss, so that no budget depends on the cache.
fn cached<R>(id: Entity, read: impl FnOnce(&mut Cached) -> Option<R>) -> Outcome<Option<R>> {
    let hit = CACHE.with_borrow_mut(|cache| cache.get(id).and_then(read));
    hit.map(|it| charge(CALL_STEPS).map(|()| it)).transpose()
}

pub fn local(id: Entity, which: Part) -> Outcome<Vec3> {
    match cached(id, |it| Some(it.parts[which as usize]))? {
        Some(hit) => Ok(hit),
        None => Ok(ask(|| scene::local(id, which))??.into()),
    }
}

pub fn world_position(id: Entity) -> Outcome<Vec3> {
    match cached(id, |it| it.is_root.then_some(it.parts[Part::Position as usize]))? {
        Some(hit) => Ok(hit),
        None => Ok(observe(|| scene::world_position(id))??.into()),
    }
}

pub fn set_local(id: Entity, which: Part, to: Vec3) -> Outcome<()> {
    let is_plain = to.abs().cmple(Vec3::splat(SURELY_ACCEPTED)).all();
    let Some(()) = cached(id, |_| is_plain.then_some(()))? else {
        return Ok(rearrange(id, || scene::set_local(id, which, to.into()))??);
    };
    CACHE.with_borrow_mut(|cache| {
        cache.known.entry(id).and_modify(|it| it.parts[which as usize] = to);
        cache.queued.push(Change { id, which, to: to.into() });
        if cache.queued.len() == MAX_QUEUED {
            cache.flush();
        }
    });
    Ok(())
}
