//! Tools for single entities.

use glam::Vec3;
use playcrew_project::{Code, Error, Result, json};
use playcrew_scene::components::{self, Transform};
use playcrew_scene::{EntityId, EntityRef, Models, Primitive, Property, Value};
use playcrew_studio::Object;
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::draft::Draft;
use crate::{Reply, Tool};

const MAX_COPIES: i64 = 100;

pub fn tools() -> Vec<Tool> {
    use ToolCategory::Entity;
    vec![
        Tool::new(
            "entity_get",
            Entity,
            Reach::ReadOnly,
            get,
            "An entity's whole record; in play, as it is now.",
        ),
        Tool::edit(
            "entity_create",
            Entity,
            create,
            "Adds an entity. Playtests look for the tags `player`, `goal` and `hazard`.",
        ),
        Tool::edit(
            "entity_update",
            Entity,
            update,
            "Changes an entity. Tags replace; vars and component fields merge; null removes. A var overrides the Wander `param` of its name.",
        ),
        Tool::edit(
            "transform",
            Entity,
            transform,
            "Sets an entity's position, rotation or scale, and then adds the offsets.",
        ),
        Tool::edit("entity_delete", Entity, delete, "Removes an entity and its descendants.")
            .destructive(),
        Tool::edit(
            "entity_duplicate",
            Entity,
            duplicate,
            "Copies entities with their descendants. Copy k is moved by k offsets.",
        ),
        Tool::new(
            "component_schema",
            Entity,
            Reach::ReadOnly,
            schema,
            "The fields of a component, or of all that are read, as JSON Schema.",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct EntityArgument {
    pub entity: EntityRef,
}

fn reply(record: Json) -> Reply {
    Reply::new(format!("#{} {}", record["id"], record["name"].as_str().unwrap_or_default()), record)
}

fn get(call: &Call, EntityArgument { entity }: EntityArgument) -> Result<Reply> {
    let editor = call.current_scene()?;
    Ok(reply(editor.record(editor.scene().resolve(&entity)?)))
}

#[derive(Deserialize, JsonSchema)]
struct Contents {
    tags: Option<Vec<String>>,
    #[serde(default)]
    vars: Object,
    /// Fields by component, such as `{"collider": {"isTrigger": true}}`.
    #[serde(default)]
    components: Object,
}

impl Draft<'_> {
    fn fill(&mut self, id: EntityId, Contents { tags, vars, components }: Contents) -> Result<()> {
        tags.into_iter().try_for_each(|tags| self.set(id, "tags", tags))?;
        vars.into_iter()
            .try_for_each(|(name, value)| self.editor()?.set(id, &Property::Var(name), value))?;
        components
            .into_iter()
            .try_for_each(|(name, fields)| self.merge_component(id, &name, fields))
    }

    /// Adds the component if need be. Null removes it.
    pub fn merge_component(&mut self, id: EntityId, name: &str, fields: Json) -> Result<()> {
        if let Some(mesh) = fields["mesh"].as_str().filter(|_| name == "mesh") {
            self.check_mesh(mesh)?;
        }
        let editor = self.editor()?;
        let is_there = editor.scene().get(id).is_some_and(|it| it.components.has(name));
        match fields {
            Json::Object(fields) if is_there => fields.into_iter().try_for_each(|(field, it)| {
                editor.set(id, &Property::Field(name.into(), field), it)
            }),
            whole => editor.set(id, &Property::Component(name.into()), whole),
        }
    }

    fn check_mesh(&mut self, mesh: &str) -> Result<()> {
        let shapes = Primitive::WORDS.iter().chain(Primitive::DECORATIONS);
        if !mesh.starts_with(Models::PREFIX) && !shapes.clone().any(|shape| *shape == mesh) {
            return Err(Error::unknown("primitive", mesh, shapes).with_code(Code::InvalidValue));
        }
        Models::default().add(mesh, &mut self.inputs)
    }

    pub fn local(&mut self, id: EntityId) -> Result<Transform> {
        Ok(self.editor()?.scene().resolve(&EntityRef::Id(id))?.components.transform.clone())
    }

    /// Sets the parts of the transform that are given.
    pub fn place(&mut self, id: EntityId, parts: [Option<Vec3>; 3]) -> Result<()> {
        let given = ["position", "rotation", "scale"]
            .into_iter()
            .zip(parts)
            .filter_map(|(part, it)| Some((part, it?)));
        for (part, vector) in given {
            let vector = components::checked(vector)
                .map_err(|why| Code::InvalidValue.error(format!("`{part}`: {why}")))?;
            self.set(id, &format!("transform.{part}"), Value::Vector(vector).to_json())?;
        }
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Placement {
    position: Option<[f32; 3]>,
    /// Pitch, yaw and roll, in degrees.
    rotation: Option<[f32; 3]>,
    scale: Option<[f32; 3]>,
}

impl Placement {
    fn parts(self) -> [Option<Vec3>; 3] {
        [self.position, self.rotation, self.scale].map(|it| it.map(Vec3::from))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    parent: Option<EntityRef>,
    /// A primitive such as `cube`, or `asset:PATH`.
    mesh: Option<String>,
    /// Such as `#3d8bfd`.
    color: Option<String>,
    #[serde(flatten)]
    placement: Placement,
    #[serde(flatten)]
    contents: Contents,
}

fn create(
    draft: &mut Draft,
    Create { name, parent, mesh, color, placement, contents }: Create,
) -> Result<Reply> {
    let parent = draft.parent(parent.as_ref())?;
    let (editor, inputs) = draft.parts()?;
    let id = editor.add(json!({"name": name}), parent, inputs)?;
    draft.place(id, placement.parts())?;
    let mut look = json!({});
    json::merge(&mut look, json!({"mesh": mesh, "color": color}));
    if look != json!({}) {
        draft.merge_component(id, "mesh", look)?;
    }
    draft.fill(id, contents)?;
    draft.record(id).map(reply)
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    entity: EntityRef,
    name: Option<String>,
    /// 0 makes it a root.
    parent: Option<EntityRef>,
    enabled: Option<bool>,
    unique: Option<bool>,
    #[serde(flatten)]
    contents: Contents,
}

fn update(
    draft: &mut Draft,
    Update { entity, name, parent, enabled, unique, contents }: Update,
) -> Result<Reply> {
    let id = draft.id(&entity)?;
    if parent.is_some() {
        let parent = draft.parent(parent.as_ref())?;
        draft.editor()?.set_parent(id, parent)?;
    }
    let keys = [("name", json!(name)), ("enabled", json!(enabled)), ("unique", json!(unique))];
    keys.into_iter()
        .filter(|(_, value)| !value.is_null())
        .try_for_each(|(key, value)| draft.set(id, key, value))?;
    draft.fill(id, contents)?;
    draft.record(id).map(reply)
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Space {
    #[default]
    Local,
    World,
}

#[derive(Deserialize, JsonSchema)]
struct Move {
    entity: EntityRef,
    #[serde(flatten)]
    placement: Placement,
    translate: Option<[f32; 3]>,
    rotate: Option<[f32; 3]>,
    /// Of `position` and `translate`. Default `local`.
    #[serde(default)]
    space: Space,
}

fn transform(
    draft: &mut Draft,
    Move { entity, placement, translate, rotate, space }: Move,
) -> Result<Reply> {
    let id = draft.id(&entity)?;
    let (old, [position, rotation, scale]) = (draft.local(id)?, placement.parts());
    let scene = draft.editor()?.scene();
    let frame = scene
        .get(id)
        .and_then(|it| it.parent())
        .filter(|_| space == Space::World)
        .map(|it| scene.world_matrix(it))
        .unwrap_or_default();
    let shifted = |set: Option<Vec3>, old: Vec3, by: Option<[f32; 3]>| {
        by.map(|by| set.unwrap_or(old) + Vec3::from(by)).or(set)
    };
    let position = shifted(position, frame.transform_point3(old.position), translate)
        .map(|it| frame.inverse().transform_point3(it));
    draft.place(id, [position, shifted(rotation, old.rotation, rotate), scale])?;
    let Transform { position, rotation, scale } = draft.local(id)?;
    Ok(Reply::text_only(format!(
        "#{id} has position {position}, rotation {rotation} and scale {scale}."
    )))
}

fn delete(draft: &mut Draft, EntityArgument { entity }: EntityArgument) -> Result<Reply> {
    let id = draft.id(&entity)?;
    Ok(Reply::text_only(format!("Entities removed: {}.", draft.editor()?.remove(id))))
}

#[derive(Deserialize, JsonSchema)]
struct Duplicate {
    entity: Option<EntityRef>,
    #[serde(default)]
    entities: Vec<EntityRef>,
    /// Default: the old name and `copy`.
    name: Option<String>,
    offset: Option<[f32; 3]>,
    /// Default 1, at most 100.
    count: Option<i64>,
}

fn duplicate(
    draft: &mut Draft,
    Duplicate { entity, entities, name, offset, count }: Duplicate,
) -> Result<Reply> {
    let mut created = Vec::new();
    for id in draft.ids(entity, entities)? {
        let (start, old) = (draft.local(id)?.position, draft.record(id)?);
        for k in 1..=count.unwrap_or(1).clamp(1, MAX_COPIES) {
            let (editor, inputs) = draft.parts()?;
            let copy = editor.duplicate(id, inputs)?;
            draft.set(
                copy,
                "name",
                name.clone().unwrap_or_else(|| {
                    format!("{} copy", old["name"].as_str().unwrap_or_default())
                }),
            )?;
            draft.place(copy, [offset.map(|it| start + Vec3::from(it) * k as f32), None, None])?;
            created.push(copy);
        }
    }
    Ok(Reply::new(format!("Copies made: {}.", created.len()), json!({"created": created})))
}

#[derive(Deserialize, JsonSchema)]
struct Schema {
    component: Option<String>,
}

fn schema(_: &Call, Schema { component }: Schema) -> Result<Reply> {
    let known = || components::names().chain(["environment"]);
    let names: Vec<_> = match &component {
        None => components::TYPED.iter().map(|(name, _)| *name).chain(["environment"]).collect(),
        Some(name) if known().any(|it| it == name) => vec![name],
        Some(name) => {
            return Err(
                Error::unknown("component", name, known()).with_code(Code::UnknownComponent)
            );
        }
    };
    let schema = |name: &str| match components::fields_of(name) {
        Some(_) => super::fields::schema_of(components::describe(name)),
        None if name == "environment" => super::environment::schema(),
        None => {
            json!({"type": "object", "description": "It is kept as written, and has no effect yet."})
        }
    };
    Ok(Reply::new(
        format!("Schemas: {}.", names.join(", ")),
        names.iter().map(|name| (*name, schema(name))).collect::<Json>(),
    ))
}
