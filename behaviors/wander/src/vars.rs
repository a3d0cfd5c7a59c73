//! Entities' vars. We keep those that the host handed over, and ask it for the rest.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;
use playcrew_guest::Entity;
use playcrew_guest::behavior::scene;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wander_abi::{GAME_VARS, tag};

use crate::atoms::{self, Atoms};
use crate::collector::Root;
use crate::heap::{Map, Text};
use crate::host;
use crate::meter::{self, Outcome};
use crate::value::{Value, View};

/// Compiled code reads and writes its value in place, unless that is unset.
pub struct Var {
    pub value: Root,
}

type Table = IndexMap<Box<str>, Rc<Var>, FxBuildHasher>;

thread_local! {
    static TABLES: RefCell<FxHashMap<Entity, Table>> = RefCell::default();
    /// The map that `game_var` reads and writes, or none.
    static GAME: Cell<Value> = const { Cell::new(Value::NONE) };
}

impl Var {
    fn unset() -> Rc<Self> {
        Rc::new(Self { value: Root::new(Value::UNSET) })
    }

    fn get(&self) -> Option<Value> {
        Some(self.value.get()).filter(|it| !it.is(Value::UNSET))
    }

    /// Drops the value if it lives on the heap.
    pub fn release(&self) {
        if self.value.get().tag() > tag::ENTITY {
            self.value.set(Value::NONE);
        }
    }
}

pub fn adopt(entity: Entity, vars: Atoms) {
    TABLES.with_borrow_mut(|tables| tables.insert(entity, Table::default()));
    if let View::Map(map) = atoms::import(vars).view() {
        map.pairs().for_each(|(name, value)| declare(entity, name).value.set(value));
    }
}

pub fn forget(entity: Entity) {
    TABLES.with_borrow_mut(|tables| tables.remove(&entity));
}

/// Returns a var's storage. If the host keeps the entity's vars, it stays unset.
pub fn declare(entity: Entity, name: &str) -> Rc<Var> {
    TABLES.with_borrow_mut(|tables| match tables.get_mut(&entity) {
        Some(table) => table.entry(name.into()).or_insert_with(Var::unset).clone(),
        None => Var::unset(),
    })
}

/// Takes over an entity's vars from the host if the value is a list or a map, which is too costly
/// to fetch on each use.
fn take_over_for(entity: Entity, value: Value) -> Outcome<bool> {
    let vars =
        if value.tag() >= tag::LIST { host::call(|| scene::keep_vars(entity))? } else { None };
    let Some(vars) = vars else { return Ok(false) };
    adopt(entity, vars);
    Ok(true)
}

pub fn get(entity: Entity, name: &str) -> Outcome<Option<Value>> {
    if let Some(ours) =
        TABLES.with_borrow(|tables| Some(tables.get(&entity)?.get(name).and_then(|it| it.get())))
    {
        return Ok(ours);
    }
    match host::call(|| scene::var(entity, name))??.map(atoms::import) {
        Some(copy) if take_over_for(entity, copy)? => get(entity, name),
        // A change to a copy must be stored back, which a shared value always is.
        copy => Ok(copy.map(Value::shared)),
    }
}

pub fn set(entity: Entity, name: &str, value: Value) -> Outcome<()> {
    match TABLES.with_borrow(|tables| Some(tables.get(&entity)?.get(name).cloned())) {
        Some(known) => known.unwrap_or_else(|| declare(entity, name)).value.set(value),
        None if take_over_for(entity, value)? => declare(entity, name).value.set(value),
        None => {
            let atoms = atoms::export(value)?;
            host::call(|| scene::set_var(entity, name, &atoms))??;
        }
    }
    Ok(())
}

/// A var that is too large to hand over reads as none.
pub fn export(entity: Entity, only: Option<&str>) -> Atoms {
    meter::renew();
    if entity == GAME_VARS {
        let all = GAME.get().object().into_iter().flat_map(Map::pairs);
        return atoms::export_pairs(all.map(|(name, value)| (&**name, value)));
    }
    TABLES.with_borrow(|tables| {
        let all = tables.get(&entity).into_iter().flatten();
        let wanted = all.filter(|(name, _)| only.is_none_or(|only| only == &***name));
        atoms::export_pairs(wanted.filter_map(|(name, var)| Some((&**name, var.get()?))))
    })
}

pub fn import(entity: Entity, name: &str, atoms: Atoms) {
    if entity == GAME_VARS {
        meter::renew();
        _ = set_game(Text::trusted(name), atoms::import(atoms));
    } else {
        declare(entity, name).value.set(atoms::import(atoms));
    }
}

pub fn game(name: &'static Text) -> Value {
    Value::from(GAME.get().object().and_then(|map: &Map| map.get(name))).shared()
}

pub fn set_game(name: &'static Text, value: Value) -> Outcome<()> {
    let map = GAME.get().object().map_or_else(|| Map::with_capacity(0), Ok)?;
    GAME.set(map.into());
    map.insert(name, value.shared())
}

pub fn trace_undeclared() {
    GAME.set(GAME.get().evacuate());
    TABLES.with_borrow(|tables| {
        tables.values().flat_map(Table::values).for_each(|it| it.value.trace())
    });
}

pub fn release_undeclared() {
    GAME.set(Value::NONE);
    TABLES.with_borrow(|tables| {
        let all = tables.values().flat_map(Table::values);
        all.filter(|var| Rc::strong_count(var) == 1).for_each(|var| var.release());
    });
}
