//! Entities' vars. We keep those that the host handed over, and ask it for the rest.

use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;
use playcrew_guest::behavior::scene;
use playcrew_guest::{Entity, Value as Tree};
use rustc_hash::FxBuildHasher;

use crate::heap::METER;
use crate::machine::{Machine, Outcome};
use crate::value::Value;

/// A var that is declared but has no value yet is `None`.
pub type VarTable = IndexMap<Box<str>, Option<Value>, FxBuildHasher>;

impl Machine {
    pub fn adopt_vars(&mut self, entity: Entity, vars: &Tree) {
        let table = vars
            .pairs()
            .iter()
            .map(|(name, it)| (name.as_str().into(), Some(self.heap.import(it))))
            .collect();
        self.var_table_of.insert(entity, self.var_tables.len());
        self.var_tables.push(table);
    }

    pub fn var_slots(&mut self, entity: Entity, names: &[String]) -> Option<(usize, Vec<usize>)> {
        let table = *self.var_table_of.get(&entity)?;
        let slot = |name: &String| {
            let entry = self.var_tables[table].entry(name.as_str().into());
            let index = entry.index();
            entry.or_default();
            index
        };
        Some((table, names.iter().map(slot).collect()))
    }

    pub fn own_var(&mut self, index: usize) -> Outcome<Option<Value>> {
        match &self.scripts[self.run.script].vars {
            Some((table, slots)) => Ok(self.var_tables[*table][slots[index]]),
            None => self.var(self.me(), &self.manifest(self.run.script).clone().vars[index]),
        }
    }

    pub fn set_own_var(&mut self, index: usize, value: Value) -> Outcome {
        match &self.scripts[self.run.script].vars {
            Some((table, slots)) => self.var_tables[*table][slots[index]] = Some(value),
            None => {
                self.set_var(self.me(), &self.manifest(self.run.script).clone().vars[index], value)?
            }
        }
        Ok(Value::NONE)
    }

    pub fn var(&mut self, entity: Entity, name: &str) -> Outcome<Option<Value>> {
        Ok(match self.var_table_of.get(&entity) {
            Some(table) => self.var_tables[*table].get(name).copied().flatten(),
            None => {
                scene::var(entity, name)?.map(|atoms| self.heap.import(&Tree::from_atoms(atoms)))
            }
        })
    }

    pub fn set_var(&mut self, entity: Entity, name: &str, value: Value) -> Outcome<()> {
        match self.var_table_of.get(&entity) {
            Some(table) => _ = self.var_tables[*table].insert(name.into(), Some(value)),
            None => scene::set_var(entity, name, &self.heap.export(value, 0)?.to_atoms())?,
        }
        Ok(())
    }

    /// A var that is too large or too deep to hand over reads as none.
    pub fn export_vars(&mut self, entity: Entity) -> Tree {
        METER.steps.store(crate::scheduler::STEPS_PER_RUN, Relaxed);
        let vars =
            self.var_table_of.get(&entity).into_iter().flat_map(|table| &self.var_tables[*table]);
        Tree::map(vars.filter_map(|(name, value)| {
            Some((&**name, self.heap.export((*value)?, 1).unwrap_or_default()))
        }))
    }

    pub fn import_var(&mut self, entity: Entity, name: &str, tree: &Tree) {
        let value = self.heap.import(tree);
        // The host writes only the vars that we keep, and storing those cannot fail.
        _ = self.set_var(entity, name, value);
    }
}
