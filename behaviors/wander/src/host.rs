//! Calls to the host: what they cost, and a write-back cache that saves most of them.
//!
//! A tick comes with the input's actions, and with the transforms that recent ticks used. Writes to
//! those are queued in order, and handed over before anything that could observe them.

use std::cell::RefCell;

use playcrew_guest::behavior::controls::{self, ActionState};
use playcrew_guest::behavior::physics;
use playcrew_guest::behavior::scene::{self, Change, Part};
use playcrew_guest::{Entity, Vec3};
use rustc_hash::FxHashMap;
use wander_abi::packed::{ActionRow, ChangeRow, EntityRow, UNCHANGED, WALK, action, entity};

use crate::meter::{Outcome, charge};
use crate::script::MAX_ENTITIES;

const CALL_STEPS: usize = 8;
const MAX_QUEUED: usize = 2 * MAX_ENTITIES;
/// Well inside what the host accepts. It judges the rest itself, and words the refusal.
const SURELY_ACCEPTED: f32 = 1e6;
/// An entity that is not used for one or two times this long is no longer watched.
const TICKS_PER_SWEEP: u32 = 128;

struct Cache {
    /// Empty between ticks.
    news: Vec<u32>,
    /// Where in the news the actions' rows begin, and the entities'.
    starts: [usize; 2],
    action_names: Vec<String>,
    /// In the order of their rows, each with whether it has been used since the last sweep.
    watched: Vec<(Entity, bool)>,
    places: FxHashMap<Entity, usize>,
    /// The place that was last used. Scripts run in order, so the next is mostly found from it.
    cursor: usize,
    is_watching_anew: bool,
    ticks: u32,
    queued: Vec<ChangeRow>,
}

/// Not a thread-local, whose accessors the compiler does not always inline.
struct Sole(RefCell<Cache>);

// SAFETY: a guest has one thread.
unsafe impl Sync for Sole {}

impl Sole {
    #[inline(always)]
    fn with_borrow_mut<R>(&self, work: impl FnOnce(&mut Cache) -> R) -> R {
        work(&mut self.0.borrow_mut())
    }
}

static CACHE: Sole = Sole(RefCell::new(Cache {
    news: Vec::new(),
    starts: [0; 2],
    action_names: Vec::new(),
    watched: Vec::new(),
    places: FxHashMap::with_hasher(rustc_hash::FxBuildHasher),
    cursor: 0,
    is_watching_anew: false,
    ticks: 0,
    queued: Vec::new(),
}));

impl Cache {
    #[inline(always)]
    fn row_at(&mut self, place: usize) -> Option<&mut EntityRow> {
        let rows = self.news.get_mut(self.starts[1]..)?.as_chunks_mut().0;
        rows.get_mut(place).filter(|it: &&mut EntityRow| it[0] & entity::KNOWN != 0)
    }

    /// From now on the entity is watched.
    #[inline(always)]
    fn row(&mut self, id: Entity) -> Option<&mut EntityRow> {
        let last = self.watched.get(self.cursor).map_or(0, |it| it.0);
        if last != id {
            let guess = self.cursor.wrapping_add(id.wrapping_sub(last) as usize);
            let is_right = self.watched.get(guess).is_some_and(|it| it.0 == id);
            self.cursor = if is_right { guess } else { self.find(id)? };
        }
        self.watched.get_mut(self.cursor)?.1 = true;
        self.row_at(self.cursor)
    }

    #[inline(never)]
    fn find(&mut self, id: Entity) -> Option<usize> {
        let found = self.places.get(&id).copied();
        if found.is_none() && !self.news.is_empty() && self.watched.len() < MAX_ENTITIES {
            self.places.insert(id, self.watched.len());
            self.watched.push((id, true));
            self.is_watching_anew = true;
        }
        found
    }

    /// Watches nothing.
    fn known(&mut self, id: Entity) -> Option<&mut EntityRow> {
        self.row_at(*self.places.get(&id)?)
    }

    #[inline(always)]
    fn queue(&mut self, id: Entity, what: u32, to: Vec3) {
        self.queued.push([id, what, to.x.to_bits(), to.y.to_bits(), to.z.to_bits()]);
        if self.queued.len() == MAX_QUEUED {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let mut changes = Vec::new();
        for [id, what, to @ ..] in self.queued.drain(..) {
            let to = Vec3::from(to.map(f32::from_bits)).into();
            match [Part::Position, Part::Rotation, Part::Scale].get(what as usize) {
                Some(&which) => changes.push(Change { id, which, to }),
                None => _ = physics::walk(id, to),
            }
        }
        if !changes.is_empty() {
            scene::change_all(&changes);
        }
    }

    fn sweep(&mut self) {
        let before = self.watched.len();
        self.watched.retain_mut(|(_, is_used)| std::mem::take(is_used));
        if self.watched.len() < before || !self.watched.is_sorted() {
            // Scripts mostly run in the order of their entities' ids.
            self.watched.sort_unstable();
            self.places = self.watched.iter().map(|it| it.0).zip(0..).collect();
            self.is_watching_anew = true;
        }
    }
}

pub fn name_actions(names: Vec<String>) {
    CACHE.with_borrow_mut(|cache| cache.action_names = names);
}

/// Returns the tick's answer.
pub fn batched(news: Vec<u32>, starts: [usize; 2], tick: impl FnOnce()) -> Vec<u32> {
    CACHE.with_borrow_mut(|cache| (cache.news, cache.starts, cache.cursor) = (news, starts, 0));
    tick();
    CACHE.with_borrow_mut(|cache| {
        cache.ticks += 1;
        if cache.ticks % TICKS_PER_SWEEP == 0 {
            cache.sweep();
        }
        // The news is spent, and its memory holds the answer.
        let mut answer = std::mem::take(&mut cache.news);
        answer.clear();
        answer.extend_from_slice(cache.queued.as_flattened());
        cache.queued.clear();
        if std::mem::take(&mut cache.is_watching_anew) {
            answer.extend(cache.watched.iter().map(|it| it.0).chain([cache.watched.len() as u32]));
        } else {
            answer.push(UNCHANGED);
        }
        answer
    })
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

/// For an import that may read transforms, and change that of `id` or its footing.
pub fn rearrange<R>(id: Entity, import: impl FnOnce() -> R) -> Outcome<R> {
    CACHE.with_borrow_mut(|cache| cache.known(id).map(|row| row[0] = 0));
    observe(import)
}

pub fn exists(id: Entity) -> bool {
    // The next charge stops a run that this has put over its budget.
    _ = charge(CALL_STEPS);
    CACHE.with_borrow_mut(|cache| cache.known(id).is_some()) || scene::exists(id)
}

/// A hit costs as many steps as a miss, so that no budget depends on the cache.
#[inline(always)]
fn cached<R>(
    read: impl FnOnce(&mut Cache) -> Option<R>,
    miss: impl FnOnce() -> Outcome<R>,
) -> Outcome<R> {
    #[inline(never)]
    fn aside<R>(miss: impl FnOnce() -> R) -> R {
        miss()
    }
    match CACHE.with_borrow_mut(read) {
        Some(hit) => charge(CALL_STEPS).map(|()| hit),
        None => aside(miss),
    }
}

#[inline(always)]
fn part(row: &mut EntityRow, which: Part) -> &mut [u32; 3] {
    &mut row[1..].as_chunks_mut().0[which as usize]
}

#[inline(always)]
fn vector(words: &mut [u32; 3]) -> Vec3 {
    words.map(f32::from_bits).into()
}

#[inline(always)]
pub fn local(id: Entity, which: Part) -> Outcome<Vec3> {
    cached(
        #[inline(always)]
        |it| Some(vector(part(it.row(id)?, which))),
        || Ok(ask(|| scene::local(id, which))??.into()),
    )
}

#[inline(never)]
pub fn world_position(id: Entity) -> Outcome<Vec3> {
    cached(
        |it| {
            it.row(id)
                .filter(|row| row[0] & entity::ROOT != 0)
                .map(|row| vector(part(row, Part::Position)))
        },
        || Ok(observe(|| scene::world_position(id))??.into()),
    )
}

#[inline(always)]
fn is_plain(vector: Vec3) -> bool {
    vector.abs().cmple(Vec3::splat(SURELY_ACCEPTED)).all()
}

/// A write that the budget does not cover must not happen.
#[inline(always)]
fn can_pay() -> bool {
    crate::meter::REGISTERS.steps.get() >= CALL_STEPS as i32
}

#[inline(always)]
pub fn set_local(id: Entity, which: Part, to: Vec3) -> Outcome<()> {
    cached(
        #[inline(always)]
        |cache| {
            *part(cache.row(id).filter(|_| is_plain(to) && can_pay())?, which) =
                to.to_array().map(f32::to_bits);
            cache.queue(id, which as u32, to);
            Some(())
        },
        || Ok(rearrange(id, || scene::set_local(id, which, to.into()))??),
    )
}

pub fn walk(id: Entity, direction: Vec3) -> Outcome<()> {
    let write = |cache: &mut Cache| {
        cache
            .row(id)
            .filter(|row| row[0] & entity::CHARACTER != 0 && is_plain(direction) && can_pay())?;
        cache.queue(id, WALK, direction);
        Some(())
    };
    // An earlier walk may be in the queue, and this one has to come after it.
    cached(write, || Ok(observe(|| physics::walk(id, direction.into()))??))
}

pub fn grounded(id: Entity) -> Outcome<bool> {
    cached(
        |it| {
            it.row(id)
                .filter(|row| row[0] & entity::CHARACTER != 0)
                .map(|row| row[0] & entity::GROUNDED != 0)
        },
        || Ok(ask(|| physics::grounded(id))??),
    )
}

#[inline(always)]
pub fn action(name: &str) -> Outcome<ActionState> {
    let read = |cache: &mut Cache| {
        let rows: &[ActionRow] = cache.news.get(cache.starts[0]..cache.starts[1])?.as_chunks().0;
        let [flags, x, y] = *rows.get(cache.action_names.iter().position(|it| it == name)?)?;
        let [held, pressed, released, two_axes] =
            [action::HELD, action::PRESSED, action::RELEASED, action::TWO_AXES]
                .map(|it| flags & it != 0);
        Some(ActionState {
            held,
            pressed,
            released,
            two_axes,
            x: f32::from_bits(x),
            y: f32::from_bits(y),
        })
    };
    cached(read, || Ok(ask(|| controls::action(name))??))
}
