//! What behavior guests can do to the world.

use glam::Vec3;
use playcrew_project::{Error, shorten};
use playcrew_sandbox::behavior::{
    ActionState, Answer, ControlImports, Event, EventImports, Host, Level, Part, PhysicsImports,
    ReportImports, SceneImports,
};
use playcrew_sandbox::{Basics, Hit};
use playcrew_scene::components::{self, Character, Mesh, checked, degrees_of};
use playcrew_scene::{Entity, EntityId, Models, Primitive, Value};

use crate::message::Origin;
use crate::{Message, MessageKind, World};

const MAX_SPAWNS_PER_TICK: u32 = 256;
/// These keep a script from filling the host's memory, which no guest's cap covers.
const MAX_NAME_BYTES: usize = 1024;
const MAX_NAMES_PER_ENTITY: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 4096;

fn words(error: Error) -> String {
    error.hint.map_or(error.message.clone(), |hint| format!("{}; {hint}", error.message))
}

fn known_component(name: &str) -> Answer<()> {
    let is_known = components::names().any(|known| known == name);
    if is_known {
        Ok(())
    } else {
        Err(words(Error::unknown("component", name, components::names())))
    }
}

fn check_room(name: &str, used: usize) -> Answer<()> {
    if name.len() > MAX_NAME_BYTES || used >= MAX_NAMES_PER_ENTITY {
        return Err(format!(
            "an entity has at most {MAX_NAMES_PER_ENTITY} tags or vars, and a name {MAX_NAME_BYTES} bytes"
        ));
    }
    Ok(())
}

impl World {
    fn character(&self, id: EntityId) -> Answer<&Character> {
        let entity = self.stage.entity(id)?;
        entity
            .components
            .character
            .as_deref()
            .ok_or_else(|| format!("{} has no `character` component", entity.name))
    }

    fn relocate(&mut self, id: EntityId, put: impl FnOnce(&mut Self) -> Answer<()>) -> Answer<()> {
        let before = self.stage.scene.world_position(id);
        put(self)?;
        let furthest = self.stage.relocations.entry(id).or_default();
        *furthest = furthest.max(before.distance(self.stage.scene.world_position(id)));
        Ok(())
    }
}

impl Host for World {}

impl Basics for World {
    fn random(&mut self) -> u32 {
        self.stage.random.draw()
    }

    fn log(&mut self, text: &str) {
        self.stage.say(Message { kind: MessageKind::Log, origin: None, text: text.into() });
    }

    fn search_size(&self) -> usize {
        self.stage.scene.count()
    }
}

impl SceneImports for World {
    fn exists(&mut self, id: EntityId) -> bool {
        self.stage.scene.get(id).is_some()
    }

    fn active(&mut self, id: EntityId) -> bool {
        self.stage.scene.is_active(id)
    }

    fn find(&mut self, name: String, _asker: EntityId) -> Option<EntityId> {
        let scene = &self.stage.scene;
        match name.strip_prefix('%') {
            Some(name) => scene.iter().find(|it| it.unique && it.name == name).map(|it| it.id),
            None => scene.matches(&name).first().map(|it| it.id),
        }
    }

    fn tagged(&mut self, tag: String, inactive_too: bool) -> Vec<EntityId> {
        let ids = self.stage.scene.iter().filter(|it| it.has_tag(&tag)).map(|it| it.id);
        ids.filter(|id| inactive_too || self.stage.scene.is_active(*id)).collect()
    }

    fn name(&mut self, id: EntityId) -> Answer<String> {
        Ok(self.stage.entity(id)?.name.clone())
    }

    fn set_name(&mut self, id: EntityId, name: String) -> Answer<()> {
        check_room(&name, 0)?;
        self.stage.entity_mut(id).map(|entity| entity.name = name)
    }

    fn enabled(&mut self, id: EntityId) -> Answer<bool> {
        Ok(self.stage.entity(id)?.enabled)
    }

    fn set_enabled(&mut self, id: EntityId, enabled: bool) -> Answer<()> {
        self.stage.entity_mut(id).map(|entity| entity.enabled = enabled)
    }

    fn tags(&mut self, id: EntityId) -> Answer<Vec<String>> {
        Ok(self.stage.entity(id)?.tags.clone())
    }

    fn set_tag(&mut self, id: EntityId, tag: String, present: bool) -> Answer<()> {
        let tags = &mut self.stage.entity_mut(id)?.tags;
        if !present {
            tags.retain(|own| *own != tag);
        } else if !tags.contains(&tag) {
            check_room(&tag, tags.len())?;
            tags.push(tag);
        }
        Ok(())
    }

    fn parent(&mut self, id: EntityId) -> Answer<Option<EntityId>> {
        Ok(self.stage.entity(id)?.parent())
    }

    fn set_parent(
        &mut self,
        id: EntityId,
        parent: Option<EntityId>,
        keep_world: bool,
    ) -> Answer<()> {
        [Some(id), parent]
            .into_iter()
            .flatten()
            .try_for_each(|id| self.stage.entity(id).map(drop))?;
        let scene = &mut self.stage.scene;
        let world = scene.world_matrix(id);
        scene.set_parent(id, parent)?;
        let local = parent.map_or(world, |parent| scene.world_matrix(parent).inverse() * world);
        if keep_world && local.matrix3.determinant().is_normal() {
            let (scale, rotation, position) = local.to_scale_rotation_translation();
            let transform = components::Transform {
                position: checked(position)?,
                rotation: checked(degrees_of(rotation))?,
                scale: checked(scale)?,
            };
            self.stage.entity_mut(id)?.components.transform = transform;
        }
        Ok(())
    }

    fn children(&mut self, id: EntityId) -> Answer<Vec<EntityId>> {
        Ok(self.stage.entity(id)?.children().into())
    }

    fn local(&mut self, id: EntityId, which: Part) -> Answer<Vec3> {
        let transform = &self.stage.entity(id)?.components.transform;
        Ok([transform.position, transform.rotation, transform.scale][which as usize])
    }

    fn set_local(&mut self, id: EntityId, which: Part, to: Vec3) -> Answer<()> {
        let to = checked(to)?;
        match which {
            Part::Position => self.relocate(id, |world| {
                world.stage.entity_mut(id).map(|it| it.components.transform.position = to)
            }),
            Part::Rotation => {
                self.stage.entity_mut(id).map(|it| it.components.transform.rotation = to)
            }
            Part::Scale => self.stage.entity_mut(id).map(|it| it.components.transform.scale = to),
        }
    }

    fn world_position(&mut self, id: EntityId) -> Answer<Vec3> {
        self.stage.entity(id).map(|_| self.stage.scene.world_position(id))
    }

    fn world_direction(&mut self, id: EntityId, direction: Vec3) -> Answer<Vec3> {
        self.stage.entity(id).map(|_| {
            self.stage.scene.world_matrix(id).transform_vector3(direction).normalize_or_zero()
        })
    }

    fn teleport(&mut self, id: EntityId, to: Vec3) -> Answer<()> {
        self.relocate(id, |world| {
            checked(to).map(|to| world.stage.scene.set_world_position(id, to))
        })?;
        if let Some(character) = &mut self.stage.entity_mut(id)?.components.character {
            character.velocity = Vec3::ZERO;
        }
        self.stage.physics.lift_off(id);
        Ok(())
    }

    fn has(&mut self, id: EntityId, component: String) -> Answer<bool> {
        known_component(&component)?;
        Ok(self.stage.entity(id)?.components.has(&component))
    }

    fn field(&mut self, id: EntityId, component: String, name: String) -> Answer<Value> {
        Ok(self.stage.entity(id)?.components.get(&component, &name))
    }

    fn set_field(
        &mut self,
        id: EntityId,
        component: String,
        name: String,
        to: Value,
    ) -> Answer<()> {
        known_component(&component)?;
        let set = |world: &mut Self| {
            let components = &mut world.stage.entity_mut(id)?.components;
            check_room(&name, components.others.get(&component).map_or(0, |fields| fields.len()))?;
            components
                .set(&component, &name, &to)
                .map(drop)
                .map_err(|error| words(error.explain(&component, &name)))
        };
        match (component.as_str(), name.as_str()) {
            ("transform", "position") => self.relocate(id, set),
            ("character", "velocity") => set(self).map(|()| self.stage.physics.keep_velocity(id)),
            _ => set(self),
        }
    }

    fn var(&mut self, id: EntityId, name: String) -> Answer<Option<Value>> {
        if !self.var_keepers.contains_key(&id) {
            return Ok(self.stage.entity(id)?.vars.get(&name).cloned());
        }
        Ok(if let Value::Map(mut vars) = self.vars(id) { vars.swap_remove(&name) } else { None })
    }

    fn set_var(&mut self, id: EntityId, name: String, to: Value) -> Answer<()> {
        if let Some(guest) = self.var_keepers.get(&id) {
            let written =
                self.call(*guest, |instance, world| instance.write_var(world, id, &name, &to));
            return written
                .ok_or_else(|| "the script that keeps those vars cannot be reached".into());
        }
        let vars = &mut self.stage.entity_mut(id)?.vars;
        check_room(&name, if vars.contains_key(&name) { 0 } else { vars.len() })?;
        vars.insert(name, to);
        Ok(())
    }

    fn spawn(&mut self, what: String, position: Vec3, name: Option<String>) -> Answer<EntityId> {
        let shapes = Primitive::WORDS.iter().chain(Primitive::DECORATIONS);
        if what.starts_with("prefab:") {
            return Err("prefabs cannot be spawned yet".into());
        } else if what.starts_with(Models::PREFIX) && !self.stage.models.has(&what) {
            return Err(format!(
                "`{what}` is not loaded; the file must be readable, and named in one plain string"
            ));
        } else if !self.stage.models.has(&what) && !shapes.clone().any(|shape| *shape == what) {
            return Err(words(Error::unknown("shape", &what, shapes)));
        } else if self.stage.spawned_this_tick == MAX_SPAWNS_PER_TICK {
            return Err(format!("at most {MAX_SPAWNS_PER_TICK} entities can be spawned in a tick"));
        }
        let mut entity = Entity::named(shorten(name.as_ref().unwrap_or(&what), MAX_NAME_BYTES));
        entity.components.transform.position = checked(position)?;
        entity.components.mesh = Some(Box::new(Mesh { mesh: what, ..Mesh::default() }));
        self.stage.spawned_this_tick += 1;
        self.stage.scene.add(entity)
    }

    fn destroy(&mut self, id: EntityId) {
        self.stage.doomed.extend(self.stage.scene.get(id).map(|it| it.id));
    }
}

impl PhysicsImports for World {
    fn walk(&mut self, id: EntityId, direction: Vec3) -> Answer<()> {
        self.character(id)?;
        checked(direction).map(|direction| self.stage.physics.walk(id, direction))
    }

    fn jump(&mut self, id: EntityId, speed: Option<f32>) -> Answer<bool> {
        let speed = speed.unwrap_or(self.character(id)?.jump_speed);
        checked(Vec3::splat(speed)).map(|_| self.stage.physics.jump(id, speed))
    }

    fn grounded(&mut self, id: EntityId) -> Answer<bool> {
        self.character(id).map(|_| self.stage.physics.is_grounded(id))
    }

    fn velocity(&mut self, id: EntityId) -> Answer<Vec3> {
        match self.character(id) {
            Ok(character) => Ok(character.velocity),
            Err(why) => self
                .stage
                .entity(id)?
                .components
                .body
                .as_ref()
                .map(|_| self.stage.velocity(id))
                .ok_or(why + " or `body`"),
        }
    }

    fn raycast(
        &mut self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        asker: EntityId,
    ) -> Option<Hit> {
        self.stage.physics.raycast(origin, direction, reach, |id| id != asker).map(Into::into)
    }

    fn overlap(&mut self, centre: Vec3, radius: f32, asker: EntityId) -> Vec<EntityId> {
        self.stage.physics.overlap(centre, radius, |id| id != asker)
    }
}

impl ControlImports for World {
    fn key_held(&mut self, key: String) -> bool {
        self.stage.input.is_down(&key.to_lowercase())
    }

    fn key_pressed(&mut self, key: String) -> bool {
        self.stage.input.was_pressed(&key.to_lowercase())
    }

    fn action(&mut self, name: String) -> Answer<ActionState> {
        self.stage.input.action(&name)
    }
}

impl EventImports for World {
    fn emit(&mut self, sent: Event, target: Option<EntityId>) -> Answer<()> {
        check_room(&sent.name, 0).and_then(|()| self.stage.emit(sent, target))
    }
}

impl ReportImports for World {
    fn say(&mut self, kind: Level, entity: EntityId, script: u32, line: u32, text: String) {
        let kind = match kind {
            Level::Log => MessageKind::Log,
            Level::Warning => MessageKind::Warning,
            Level::Error => MessageKind::RuntimeError,
        };
        let origin = self.scripts.scripts.get(script as usize).map(|it| Origin {
            entity,
            script: it.label.clone(),
            line,
        });
        self.stage.say(Message { kind, origin, text: shorten(&text, MAX_MESSAGE_BYTES).into() });
    }
}
