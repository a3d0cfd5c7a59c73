//! `value.name`, read and written.

use playcrew_guest::behavior::scene::{self, Part};
use playcrew_guest::{Entity, Value as Tree};

use super::{Call, collections};
use crate::heap::{Body, charge};
use crate::machine::{Halt, Machine, Outcome};
use crate::value::{Value, View};

/// What a call to the host costs, in steps.
pub(super) const HOST_CALL: usize = 10;

fn part(name: &str) -> Option<Part> {
    match name {
        "position" => Some(Part::Position),
        "rotation" => Some(Part::Rotation),
        "scale" => Some(Part::Scale),
        _ => None,
    }
}

/// The component whose color `entity.color` means.
fn colored(id: Entity) -> Outcome<&'static str> {
    Ok(if !scene::has(id, "mesh")? && scene::has(id, "light")? { "light" } else { "mesh" })
}

fn lane(name: &str, lanes: &str) -> Option<usize> {
    lanes.find(name).filter(|_| name.len() == 1)
}

fn no_member(holder: View, name: &str) -> Halt {
    format!("{} has no member `{name}`", holder.type_name()).into()
}

impl Machine {
    pub(super) fn member(&mut self, call: Call) -> Outcome {
        let (holder, name) = (call.values[0], call.text(&self.heap, 1)?);
        Ok(match (self.heap.view(holder), name) {
            (View::Entity(id), _) => return self.entity_member(id, &String::from(name)),
            (View::Map(map), _) => {
                self.heap.item_of(holder, map.get(name).copied().unwrap_or(Value::NONE))
            }
            (View::Vector(vector), "length") => vector.length().into(),
            (View::List(items), "length") => items.len().into(),
            (View::Text(_), "length") => call.text(&self.heap, 0)?.chars().count().into(),
            (View::Vector(vector), _) if let Some(lane) = lane(name, "xyz") => vector[lane].into(),
            (View::Color(color), _) if let Some(lane) = lane(name, "rgba") => color[lane].into(),
            (other, _) => return Err(no_member(other, name)),
        })
    }

    fn entity_member(&mut self, id: Entity, name: &str) -> Outcome {
        charge(HOST_CALL)?;
        Ok(match name {
            _ if let Some(part) = part(name) => self.heap.vector(scene::local(id, part)?),
            "color" => self.heap.import(&Tree::from_atoms(scene::field(id, colored(id)?, name)?)),
            "name" => self.heap.add(Body::Text(scene::name(id)?.into()))?,
            "enabled" => scene::enabled(id)?.into(),
            "id" => scene::enabled(id).map(|_| f64::from(id))?.into(),
            "tags" => self
                .heap
                .import(&Tree::List(scene::tags(id)?.into_iter().map(Tree::Text).collect())),
            "parent" => Value::entity_or_none(scene::parent(id)?),
            "state" => {
                scene::enabled(id)?;
                let scripts = self.scripts_of.get(&id).into_iter().flatten();
                let mut states = scripts.flat_map(|it| {
                    (0..self.scripts[*it].states.len())
                        .map(|behavior| self.state_name(*it, behavior))
                });
                let state = states.find(|state| !state.is_none()).unwrap_or_default();
                self.heap.import(&state)
            }
            _ => self.var(id, name)?.unwrap_or(Value::NONE),
        })
    }

    pub(super) fn state_name(&self, script: usize, behavior: usize) -> Tree {
        let names = &self.manifest(script).behaviors[behavior].states;
        self.scripts[script].states[behavior]
            .0
            .map_or(Tree::None, |state| names[state as usize].as_str().into())
    }

    /// Returns the changed holder, or none if it is an entity.
    pub(super) fn set_member(&mut self, call: Call) -> Outcome {
        let name = call.text(&self.heap, 1)?;
        match self.heap.view(call.values[0]) {
            View::Entity(id) => {
                self.set_entity_member(id, &String::from(name), call).map(|()| Value::NONE)
            }
            View::Map(_) => collections::set_key(&mut self.heap, call),
            View::Vector(mut vector) if let Some(lane) = lane(name, "xyz") => {
                vector[lane] = call.number(&self.heap, 2)? as f32;
                Ok(self.heap.vector(vector))
            }
            View::Color(mut color) if let Some(lane) = lane(name, "rgba") => {
                color[lane] = call.number(&self.heap, 2)? as f32;
                Ok(self.heap.color(color))
            }
            other => Err(no_member(other, name)),
        }
    }

    fn set_entity_member(&mut self, id: Entity, name: &str, call: Call) -> Outcome<()> {
        charge(HOST_CALL)?;
        let value = call.values[2];
        match name {
            _ if let Some(part) = part(name) => {
                scene::set_local(id, part, call.point(&self.heap, 2)?.into())?
            }
            "color" => {
                scene::set_field(id, colored(id)?, name, &self.heap.export(value, 0)?.to_atoms())?
            }
            "name" => scene::set_name(id, &self.heap.show(value)?)?,
            "enabled" => {
                self.activity_changed = true;
                scene::set_enabled(id, self.heap.is_true(value))?;
            }
            "id" | "tags" | "parent" | "state" => {
                return Err(format!("an entity's `{name}` cannot be assigned").into());
            }
            _ => self.set_var(id, name, value)?,
        }
        Ok(())
    }
}
