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
use wander_abi::packed::{
    ActionRow, ChangeRow, EntityRow, ROOM, UNCHANGED, WALK, action, entity, words,
};

use crate::heap::Text;
use crate::meter::{Outcome, REGISTERS, charge};
use crate::script::MAX_ENTITIES;

const CALL_STEPS: usize = 8;
/// What adding to a transform costs, besides reading and writing it.
pub const ADDING_STEPS: usize = 4;
const MAX_QUEUED_WORDS: usize = MAX_ENTITIES * words::<ChangeRow>();
/// Larger values skip the cache and go to the host, which checks them and words the error.
const MAX_CACHED_MAGNITUDE: f32 = 1e6;
/// An entity that is not used for one or two times this long is no longer watched.
const TICKS_PER_SWEEP: u32 = 128;

struct Cache {
    /// Empty between ticks, when its memory is the room that the host may write to.
    input: Vec<u32>,
    has_new_room: bool,
    /// The offsets in `input` of the actions' rows and of the entities' rows.
    starts: [usize; 2],
    action_names: Vec<String>,
    /// In the order of their rows, each with whether it has been used since the last sweep.
    watched: Vec<(Entity, bool)>,
    places: FxHashMap<Entity, usize>,
    /// The last place that was found, less its entity's id. Scripts run in order, so the next place
    /// can usually be guessed from it.
    shift: usize,
    has_new_watch_list: bool,
    ticks: u32,
    /// The words of each [`ChangeRow`].
    queued: Vec<u32>,
    /// That of the last tick.
    output: Vec<u32>,
}

/// Not a thread-local, whose accessors the compiler does not always inline.
struct SingleThreaded(RefCell<Cache>);

// SAFETY: a guest has one thread.
unsafe impl Sync for SingleThreaded {}

impl SingleThreaded {
    #[inline(always)]
    fn with_borrow_mut<R>(&self, work: impl FnOnce(&mut Cache) -> R) -> R {
        work(&mut self.0.borrow_mut())
    }
}

static CACHE: SingleThreaded = SingleThreaded(RefCell::new(Cache {
    input: Vec::new(),
    has_new_room: false,
    starts: [0; 2],
    action_names: Vec::new(),
    watched: Vec::new(),
    places: FxHashMap::with_hasher(rustc_hash::FxBuildHasher),
    shift: 0,
    has_new_watch_list: false,
    ticks: 0,
    queued: Vec::new(),
    output: Vec::new(),
}));

impl Cache {
    #[inline(always)]
    fn row_at(&mut self, place: usize) -> Option<&mut EntityRow> {
        let rest = self.input.get_mut(self.starts[1] + place * words::<EntityRow>()..)?;
        rest.first_chunk_mut().filter(|it: &&mut EntityRow| it[0] & entity::KNOWN != 0)
    }

    /// Returns an entity's cached row, and adds the entity to the watch list.
    #[inline(always)]
    fn row(&mut self, id: Entity) -> Option<&mut EntityRow> {
        let place = self.guess(id).or_else(|| self.find(id))?;
        self.row_at(place)
    }

    /// The entity's place, if it is as far from the last one that was found as their ids are.
    #[inline(always)]
    fn guess(&mut self, id: Entity) -> Option<usize> {
        let place = (id as usize).wrapping_add(self.shift);
        self.watched.get_mut(place).filter(|it| it.0 == id)?.1 = true;
        Some(place)
    }

    #[inline(never)]
    fn find(&mut self, id: Entity) -> Option<usize> {
        if let Some(place) = self.places.get(&id) {
            self.shift = place.wrapping_sub(id as usize);
        } else if !self.input.is_empty() && self.watched.len() < MAX_ENTITIES {
            self.places.insert(id, self.watched.len());
            self.watched.push((id, true));
            self.has_new_watch_list = true;
        }
        self.guess(id)
    }

    /// Returns an entity's cached row, without adding it to the watch list.
    fn known(&mut self, id: Entity) -> Option<&mut EntityRow> {
        self.row_at(*self.places.get(&id)?)
    }

    #[inline(always)]
    fn queue(&mut self, id: Entity, what: u32, to: Vec3) {
        self.queued.extend_from_slice(&change_row(id, what, to));
        if self.queued.len() > MAX_QUEUED_WORDS {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let mut changes = Vec::new();
        let rows: &[ChangeRow] = self.queued.as_chunks().0;
        for [id, what, to @ ..] in rows.iter().copied() {
            let to = Vec3::from(to.map(f32::from_bits)).into();
            match [Part::Position, Part::Rotation, Part::Scale].get(what as usize) {
                Some(&which) => changes.push(Change { id, which, to }),
                None => _ = physics::walk(id, to),
            }
        }
        self.queued.clear();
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
            self.has_new_watch_list = true;
        }
    }
}

#[inline(always)]
fn change_row(id: Entity, what: u32, to: Vec3) -> ChangeRow {
    [id, what, to.x.to_bits(), to.y.to_bits(), to.z.to_bits()]
}

/// # Safety
/// The words must fill a new block of the heap, or begin the room that was last offered.
pub unsafe fn take_input(start: *mut u32, length: usize) -> Vec<u32> {
    CACHE.with_borrow_mut(|cache| {
        let mut room = std::mem::take(&mut cache.input);
        cache.has_new_room = room.as_mut_ptr() != start;
        if cache.has_new_room {
            return unsafe { Vec::from_raw_parts(start, length, length) };
        }
        unsafe { room.set_len(length) };
        room
    })
}

pub fn name_actions(names: Vec<String>) {
    CACHE.with_borrow_mut(|cache| cache.action_names = names);
}

/// Runs a tick with the cache filled from `input`, and returns the packed output. That lasts until the
/// next tick has ended.
pub fn batched(input: Vec<u32>, starts: [usize; 2], tick: impl FnOnce()) -> *const [u32] {
    CACHE.with_borrow_mut(|cache| (cache.input, cache.starts) = (input, starts));
    tick();
    CACHE.with_borrow_mut(|cache| {
        cache.ticks += 1;
        if cache.ticks % TICKS_PER_SWEEP == 0 {
            cache.sweep();
        }
        cache.input.clear();
        let output = &mut cache.output;
        std::mem::swap(output, &mut cache.queued);
        cache.queued.clear();
        if cache.has_new_room {
            let address = cache.input.as_ptr().expose_provenance() as u32;
            output.extend([address, ROOM, cache.input.capacity() as u32, 0, 0]);
        }
        if std::mem::take(&mut cache.has_new_watch_list) {
            output.extend(cache.watched.iter().map(|it| it.0).chain([cache.watched.len() as u32]));
        } else {
            output.push(UNCHANGED);
        }
        &raw const output[..]
    })
}

/// For an import that neither reads nor writes a transform.
#[inline]
pub fn call<R>(import: impl FnOnce() -> R) -> Outcome<R> {
    charge(CALL_STEPS).map(|()| import())
}

/// For an import that may read transforms.
pub fn flush_and_call<R>(import: impl FnOnce() -> R) -> Outcome<R> {
    CACHE.with_borrow_mut(Cache::flush);
    call(import)
}

/// For an import that may read transforms, and change that of `id` or its footing.
pub fn call_and_invalidate<R>(id: Entity, import: impl FnOnce() -> R) -> Outcome<R> {
    CACHE.with_borrow_mut(|cache| {
        if let Some(row) = cache.known(id) {
            row[0] = 0;
        }
    });
    flush_and_call(import)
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
    fn out_of_line<R>(miss: impl FnOnce() -> R) -> R {
        miss()
    }
    match CACHE.with_borrow_mut(read) {
        Some(hit) => charge(CALL_STEPS).map(|()| hit),
        None => out_of_line(miss),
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
        || Ok(call(|| scene::local(id, which))??.into()),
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
        || Ok(flush_and_call(|| scene::world_position(id))??.into()),
    )
}

#[inline(always)]
fn is_plain(vector: Vec3) -> bool {
    // Without their signs, floats sort as their bits do, and NaNs come last.
    let [x, y, z] = vector.to_array().map(|it| it.to_bits() << 1);
    x.max(y).max(z) <= MAX_CACHED_MAGNITUDE.to_bits() << 1
}

/// A write that the budget does not cover must not happen.
#[inline(always)]
fn has_steps_for_call() -> bool {
    REGISTERS.steps.get() >= CALL_STEPS as i32
}

#[inline(always)]
pub fn set_local(id: Entity, which: Part, to: Vec3) -> Outcome<()> {
    cached(
        #[inline(always)]
        |cache| {
            *part(cache.row(id).filter(|_| is_plain(to) && has_steps_for_call())?, which) =
                to.to_array().map(f32::to_bits);
            cache.queue(id, which as u32, to);
            Some(())
        },
        || Ok(call_and_invalidate(id, || scene::set_local(id, which, to.into()))??),
    )
}

/// Adds to a transform if that takes no call, or else does nothing and gives `None`. It does nothing
/// with a NaN.
#[inline(always)]
pub fn add_in_cache(id: Entity, which: Part, more: Vec3) -> Option<()> {
    let steps_left = REGISTERS.steps.get() - (ADDING_STEPS + 2 * CALL_STEPS) as i32;
    CACHE.with_borrow_mut(
        #[inline(always)]
        |cache| {
            let has_room = cache.queued.capacity() - cache.queued.len() >= words::<ChangeRow>();
            let own = part(cache.row(id)?, which);
            let sum = Some(vector(own) + more)
                .filter(|it| is_plain(*it) & has_room & (steps_left >= 0))?;
            *own = sum.to_array().map(f32::to_bits);
            cache.queued.extend_from_slice(&change_row(id, which as u32, sum));
            REGISTERS.steps.set(steps_left);
            Some(())
        },
    )
}

pub fn walk(id: Entity, direction: Vec3) -> Outcome<()> {
    let write = |cache: &mut Cache| {
        cache.row(id).filter(|row| {
            row[0] & entity::CHARACTER != 0 && is_plain(direction) && has_steps_for_call()
        })?;
        cache.queue(id, WALK, direction);
        Some(())
    };
    // An earlier walk may be in the queue, and this one has to come after it.
    cached(write, || Ok(flush_and_call(|| physics::walk(id, direction.into()))??))
}

pub fn grounded(id: Entity) -> Outcome<bool> {
    cached(
        |it| {
            it.row(id)
                .filter(|row| row[0] & entity::CHARACTER != 0)
                .map(|row| row[0] & entity::GROUNDED != 0)
        },
        || Ok(call(|| physics::grounded(id))??),
    )
}

#[inline(always)]
pub fn action(name: &Text) -> Outcome<ActionState> {
    let text = name.scanned()?;
    // Names are short, and comparing slices would make a call.
    let is_it =
        |it: &String| it.len() == text.len() && it.bytes().zip(text.bytes()).all(|(a, b)| a == b);
    let read = |cache: &mut Cache| {
        let rows: &[ActionRow] = cache.input.get(cache.starts[0]..cache.starts[1])?.as_chunks().0;
        if !cache.action_names.get(name.last_entry.get()).is_some_and(is_it) {
            name.last_entry.set(cache.action_names.iter().position(is_it)?);
        }
        let [flags, x, y] = *rows.get(name.last_entry.get())?;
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
    cached(read, || Ok(call(|| controls::action(name))??))
}
