//! One number of a level that may be changed.

use playcrew_game::Game;
use playcrew_project::json::round;
use playcrew_project::{Code, Error, Result};
use playcrew_scene::{Entity, EntityId, EntityRef, Property, Value, components};
use serde_json::{Value as Json, json};

#[derive(Clone, Debug)]
pub struct Parameter {
    pub entity: EntityId,
    pub entity_name: String,
    /// A var's name, or such as `character.moveSpeed` or `transform.scale.x`.
    pub name: String,
    pub value: f64,
    pub min: f64,
    pub max: f64,
    location: Location,
}

#[derive(Clone, Debug)]
enum Location {
    Var,
    Field { component: String, field: String, axis: Option<usize> },
}

impl Parameter {
    /// `property` is `vars.NAME`, `NAME` alone, `COMPONENT.FIELD`, or that with `.x`, `.y` or `.z`.
    pub fn new(
        game: &dyn Game,
        entity: &EntityRef,
        property: &str,
        [min, max]: [f64; 2],
    ) -> Result<Self> {
        let entity = game.loaded().scene().resolve(entity)?;
        let (name, location, value) = match Property::parse(property) {
            Property::Field(component, path) => {
                let axis = [".x", ".y", ".z"].iter().position(|it| path.ends_with(it));
                let field = path[..path.len() - axis.map_or(0, |_| 2)].to_owned();
                let value = match (field_of(entity, &component, &field)?, axis) {
                    (Value::Vector(vector), Some(axis)) => Some(round(vector[axis], 6)),
                    (value, None) => value.as_number().map(|it| round(it, 6)),
                    _ => None,
                };
                (property, Location::Field { component, field, axis }, value)
            }
            _ => {
                let name = property.strip_prefix("vars.").unwrap_or(property);
                (name, Location::Var, var_of(game, entity, name)?.as_number())
            }
        };
        let value = value.filter(|_| min < max && (max - min).is_finite()).ok_or_else(|| {
            Code::InvalidArguments
                .error(format!(
                    "`{property}` of {} must be a number, and `min` less than `max`",
                    entity.name
                ))
                .hint("name one part of a vector with `.x`, `.y` or `.z`")
        })?;
        let (entity, entity_name) = (entity.id, entity.name.clone());
        Ok(Self { entity, entity_name, name: name.into(), value, min, max, location })
    }

    /// The value moved by a fraction of its range, and rounded to a number that a person would
    /// write.
    pub(super) fn adjusted(&self, share: f64) -> f64 {
        let span = self.max - self.min;
        let decimals = (0..12).find(|decimals| span * 10f64.powi(*decimals) >= 32.0).unwrap_or(0);
        round(self.value + share * span, decimals).clamp(self.min, self.max)
    }

    pub(super) fn set(&self, entity: &mut Entity, number: f64) -> Result<()> {
        let Location::Field { component, field, axis } = &self.location else {
            entity.vars.insert(self.name.clone(), Value::Number(number));
            return Ok(());
        };
        let value = match (entity.components.get(component, field), axis) {
            (Value::Vector(mut vector), Some(axis)) => {
                vector[*axis] = number as f32;
                Value::Vector(vector)
            }
            _ => Value::Number(number),
        };
        entity
            .components
            .set(component, field, &value)
            .map(drop)
            .map_err(|it| it.explain(component, field))
    }

    /// The step of a `batch` that gives this parameter the value that it has in `tuned`.
    pub(super) fn operation(&self, tuned: &Entity) -> Json {
        let arguments = match &self.location {
            Location::Var => {
                json!({"entity": self.entity, "vars": {&self.name: tuned.vars[&self.name].to_json()}})
            }
            Location::Field { component, field, .. } => {
                let value = tuned.components.get(component, field).to_field_json();
                json!({"entity": self.entity, "components": {component: {field: value}}})
            }
        };
        json!({"tool": "entity_update", "args": arguments})
    }
}

fn field_of(entity: &Entity, component: &str, field: &str) -> Result<Value> {
    let fields = components::fields_of(component).filter(|_| entity.components.has(component));
    let fields = fields.ok_or_else(|| {
        Error::unknown(
            &format!("component of {} named", entity.name),
            component,
            entity.components.names(),
        )
    })?;
    match fields.contains(&field) {
        true => Ok(entity.components.get(component, field)),
        false => Err(Error::unknown(&format!("`{component}` field"), field, fields)),
    }
}

fn var_of<'a>(game: &'a dyn Game, entity: &'a Entity, name: &str) -> Result<&'a Value> {
    let declared = || game.scripts_of(entity.id).flat_map(|script| script.param_defaults());
    let default = declared().find(|it| it.0 == name).map(|it| it.1);
    entity.vars.get(name).or(default).ok_or_else(|| {
        Error::unknown(&format!("param of {} named", entity.name), name, declared().map(|it| it.0))
    })
}
