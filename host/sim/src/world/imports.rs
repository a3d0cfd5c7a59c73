//! The imports of behavior guests: what they can see of the world and do to it.

use std::sync::Arc;

use glam::Vec3;
use playcrew_game::{DT, Message, Observation, Origin};
use playcrew_project::{Error, shorten};
use playcrew_sandbox::behavior::{
    ActionState, Answer, Change, ClockImports, ControlImports, EventImports, Host, Level, Part,
    PhysicsImports, Placement, Pose, Reading, ReportImports, SceneImports,
};
use playcrew_sandbox::{BaseHost, Hit};
use playcrew_scene::components::{self, Character, Motion, checked, degrees_of};
use playcrew_scene::{Entity, EntityId, Event, MessageKind, Value};

use super::World;
use crate::errors::one_line;
use crate::physics::Load;
use crate::state::{gone, process};

/// These keep a script from filling the host's memory, which no guest's cap covers.
pub(crate) const MAX_NAME_BYTES: usize = 1024;
const MAX_NAMES_PER_ENTITY: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 4096;

fn known_component(name: &str) -> Answer<()> {
    let is_known = components::names().any(|known| known == name);
    if is_known {
        Ok(())
    } else {
        Err(one_line(Error::unknown("component", name, components::names())))
    }
}

fn check_limits(name: &str, used: usize) -> Answer<()> {
    if name.len() > MAX_NAME_BYTES || used >= MAX_NAMES_PER_ENTITY {
        return Err(format!(
            "an entity has at most {MAX_NAMES_PER_ENTITY} tags or vars, and a name {MAX_NAME_BYTES} bytes"
        ));
    }
    Ok(())
}

impl World {
    fn character(&self, id: EntityId) -> Answer<&Character> {
        let entity = self.state.entity(id)?;
        entity
            .components
            .character
            .as_deref()
            .ok_or_else(|| format!("{} has no `character` component", entity.name))
    }

    fn dynamic_body(&mut self, id: EntityId) -> Answer<&mut components::Body> {
        let Entity { name, components, .. } = self.state.entity_mut(id)?;
        components
            .body
            .as_deref_mut()
            .filter(|it| it.motion == Motion::Dynamic)
            .ok_or_else(|| format!("{name} has no dynamic `body`"))
    }

    fn relocate(&mut self, id: EntityId, put: impl FnOnce(&mut Self) -> Answer<()>) -> Answer<()> {
        let before = self.state.scene.world_position(id);
        put(self)?;
        let distance = before.distance(self.state.scene.world_position(id));
        self.state.relocations.record(id, distance);
        Ok(())
    }
}

impl Host for World {}

impl BaseHost for World {
    fn random(&mut self) -> u32 {
        self.state.random.draw()
    }

    fn log(&mut self, text: &str) {
        self.state.push_message(Message {
            kind: MessageKind::Log,
            origin: None,
            text: text.into(),
        });
    }

    fn search_size(&self) -> usize {
        self.state.scene.count()
    }
}

impl SceneImports for World {
    fn exists(&mut self, id: EntityId) -> bool {
        self.state.scene.get(id).is_some()
    }

    fn active(&mut self, id: EntityId) -> bool {
        self.state.scene.is_active(id)
    }

    fn find(&mut self, name: String, asker: EntityId) -> Option<EntityId> {
        self.state.index.find(&self.state.scene, &name, asker)
    }

    fn tagged(&mut self, tag: String) -> Vec<EntityId> {
        self.state.tagged(&tag)
    }

    fn count(&mut self, tag: String) -> u32 {
        self.state.index.tags.get(&tag).len() as u32
    }

    fn nearest(&mut self, tag: String, to: EntityId, reach: f32) -> Answer<Option<EntityId>> {
        let from = self.world_position(to)?;
        let measured = self
            .state
            .tagged(&tag)
            .into_iter()
            .filter(|id| *id != to)
            .map(|id| (id, self.state.scene.world_position(id).distance(from)));
        Ok(measured
            .filter(|(_, distance)| *distance <= reach)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(id, _)| id))
    }

    fn has_tag(&mut self, id: EntityId, tag: String) -> bool {
        self.state.scene.get(id).is_some_and(|it| it.has_tag(&tag))
    }

    fn placements(&mut self, ids: Vec<EntityId>) -> Vec<Placement> {
        let placement = |entity: &Entity| {
            let components::Transform { position, rotation, scale } = entity.components.transform;
            let pose =
                Pose { position: position.into(), rotation: rotation.into(), scale: scale.into() };
            Placement { id: entity.id, pose, is_root: entity.parent().is_none() }
        };
        ids.into_iter().filter_map(|id| self.state.scene.get(id)).map(placement).collect()
    }

    fn change_all(&mut self, changes: Vec<Change>) {
        for change in changes {
            _ = self.set_local(change.id, change.which, change.to.into());
        }
    }

    fn name(&mut self, id: EntityId) -> Answer<String> {
        Ok(self.state.entity(id)?.name.clone())
    }

    fn set_name(&mut self, id: EntityId, name: String) -> Answer<()> {
        check_limits(&name, 0)?;
        let old = std::mem::replace(&mut self.state.entity_mut(id)?.name, name.clone());
        let index = Arc::make_mut(&mut self.state.index);
        index.set_name(&self.state.scene, &old, id, false);
        index.set_name(&self.state.scene, &name, id, true);
        Ok(())
    }

    fn enabled(&mut self, id: EntityId) -> Answer<bool> {
        Ok(self.state.entity(id)?.enabled)
    }

    fn set_enabled(&mut self, id: EntityId, enabled: bool) -> Answer<()> {
        self.state.entity_mut(id)?.enabled = enabled;
        Ok(())
    }

    fn tags(&mut self, id: EntityId) -> Answer<Vec<String>> {
        Ok(self.state.entity(id)?.tags.clone())
    }

    fn set_tag(&mut self, id: EntityId, tag: String, present: bool) -> Answer<()> {
        let tags = &mut self.state.entity_mut(id)?.tags;
        if !present {
            tags.retain(|own| *own != tag);
        } else if !tags.contains(&tag) {
            check_limits(&tag, tags.len())?;
            tags.push(tag.clone());
        }
        Arc::make_mut(&mut self.state.index).tags.set(&self.state.scene, &tag, id, present);
        Ok(())
    }

    fn parent(&mut self, id: EntityId) -> Answer<Option<EntityId>> {
        Ok(self.state.entity(id)?.parent())
    }

    fn set_parent(
        &mut self,
        id: EntityId,
        parent: Option<EntityId>,
        keep_world: bool,
    ) -> Answer<()> {
        self.state.entity(id)?;
        if let Some(parent) = parent {
            self.state.entity(parent)?;
        }
        let scene = &mut self.state.scene;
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
            self.state.entity_mut(id)?.components.transform = transform;
        }
        Ok(())
    }

    fn children(&mut self, id: EntityId) -> Answer<Vec<EntityId>> {
        Ok(self.state.entity(id)?.children().into())
    }

    fn local(&mut self, id: EntityId, which: Part) -> Answer<Vec3> {
        let transform = &self.state.entity(id)?.components.transform;
        Ok([transform.position, transform.rotation, transform.scale][which as usize])
    }

    fn set_local(&mut self, id: EntityId, which: Part, to: Vec3) -> Answer<()> {
        self.state.set_part(id, which, checked(to)?).ok_or_else(|| gone(id))
    }

    fn world_position(&mut self, id: EntityId) -> Answer<Vec3> {
        self.state.entity(id).map(|_| self.state.scene.world_position(id))
    }

    fn world_direction(&mut self, id: EntityId, direction: Vec3) -> Answer<Vec3> {
        self.state.entity(id).map(|_| {
            self.state.scene.world_matrix(id).transform_vector3(direction).normalize_or_zero()
        })
    }

    fn teleport(&mut self, id: EntityId, to: Vec3) -> Answer<()> {
        self.relocate(id, |world| {
            world.state.scene.set_world_position(id, checked(to)?);
            Ok(())
        })?;
        if let Some(character) = &mut self.state.entity_mut(id)?.components.character {
            character.velocity = Vec3::ZERO;
        }
        if let Ok(body) = self.dynamic_body(id) {
            (body.velocity, body.angular_velocity) = (Vec3::ZERO, Vec3::ZERO);
        }
        self.state.physics.reset_character(id);
        self.state.relocations.record_teleport(id);
        Ok(())
    }

    fn has(&mut self, id: EntityId, component: String) -> Answer<bool> {
        known_component(&component)?;
        Ok(self.state.entity(id)?.components.has(&component))
    }

    fn field(&mut self, id: EntityId, component: String, name: String) -> Answer<Value> {
        Ok(self.state.entity(id)?.components.get(&component, &name))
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
            let components = &mut world.state.entity_mut(id)?.components;
            check_limits(
                &name,
                components.others.get(&component).map_or(0, |fields| fields.len()),
            )?;
            components
                .set(&component, &name, &to)
                .map(drop)
                .map_err(|error| one_line(error.explain(&component, &name)))
        };
        match (component.as_str(), name.as_str()) {
            ("transform", "position") => self.relocate(id, set),
            ("process", field) => process::check(field, &to).and_then(|()| set(self)),
            ("character", "velocity") => {
                set(self)?;
                self.state.physics.keep_velocity(id);
                Ok(())
            }
            _ => set(self),
        }
    }

    fn var(&mut self, id: EntityId, name: String) -> Answer<Option<Value>> {
        match self.guest_vars(id, Some(&name)) {
            Some(Value::Map(mut vars)) => Ok(vars.swap_remove(&name)),
            _ => Ok(self.state.entity(id)?.vars.get(&name).cloned()),
        }
    }

    fn keep_vars(&mut self, id: EntityId) -> Option<Value> {
        let is_free =
            self.state.scene.get(id).is_some() && !self.attachments.var_owners.contains_key(&id);
        if !is_free {
            return None;
        }
        let vars = self.vars(id);
        self.attachments.var_owners.insert(id, self.caller);
        Some(vars)
    }

    fn set_var(&mut self, id: EntityId, name: String, to: Value) -> Answer<()> {
        if let Some(guest) = self.attachments.var_owners.get(&id) {
            let written =
                self.call(*guest, |instance, world| instance.write_var(world, id, &name, &to));
            return written
                .ok_or_else(|| "the script that keeps those vars cannot be reached".into());
        }
        let vars = &mut self.state.entity_mut(id)?.vars;
        check_limits(&name, if vars.contains_key(&name) { 0 } else { vars.len() })?;
        vars.insert(name, to);
        Ok(())
    }

    fn spawn(&mut self, what: String, position: Vec3, name: Option<String>) -> Answer<EntityId> {
        self.add_entity(&what, position, name.as_deref())
    }

    fn destroy(&mut self, id: EntityId) {
        if self.state.scene.get(id).is_some() {
            self.state.to_destroy.insert(id);
        }
    }
}

impl PhysicsImports for World {
    fn walk(&mut self, id: EntityId, direction: Vec3) -> Answer<()> {
        self.character(id)?;
        self.state.physics.walk(id, checked(direction)?);
        Ok(())
    }

    fn jump(&mut self, id: EntityId, speed: Option<f32>) -> Answer<bool> {
        let speed = speed.unwrap_or(self.character(id)?.jump_speed);
        checked(Vec3::splat(speed))?;
        Ok(self.state.physics.jump(id, speed))
    }

    fn navigate(&mut self, id: EntityId, to: Vec3, follows: Option<EntityId>) -> Answer<()> {
        self.state.navigate(id, Some(checked(to)?), follows)
    }

    fn stop_navigation(&mut self, id: EntityId) -> Answer<()> {
        self.state.navigate(id, None, None)
    }

    fn arrived(&mut self, id: EntityId) -> Answer<bool> {
        self.state.has_arrived(id)
    }

    fn path_length(&mut self, start: Vec3, to: Vec3) -> Option<f32> {
        self.state.update_nav_surface();
        self.state.nav_path(start, to).filter(|it| it.is_complete).map(|it| it.length())
    }

    fn grounded(&mut self, id: EntityId) -> Answer<bool> {
        self.character(id).map(|_| self.state.physics.is_grounded(id))
    }

    fn velocity(&mut self, id: EntityId) -> Answer<Vec3> {
        match (self.character(id), &self.state.entity(id)?.components.body) {
            (Ok(character), _) => Ok(character.velocity),
            (_, Some(body)) if body.motion == Motion::Dynamic => Ok(body.velocity),
            (_, Some(_)) => Ok(self.state.velocity(id)),
            (Err(why), None) => Err(why + " or `body`"),
        }
    }

    fn push(&mut self, id: EntityId, force: Vec3) -> Answer<()> {
        self.dynamic_body(id)?;
        self.state.physics.add_load(id, Load { force: checked(force)?, ..Load::default() });
        Ok(())
    }

    fn torque(&mut self, id: EntityId, torque: Vec3) -> Answer<()> {
        self.dynamic_body(id)?;
        self.state.physics.add_load(id, Load { torque: checked(torque)?, ..Load::default() });
        Ok(())
    }

    fn impulse(&mut self, id: EntityId, impulse: Vec3) -> Answer<()> {
        let body = self.dynamic_body(id)?;
        body.velocity = checked(body.velocity + impulse / body.mass)?;
        Ok(())
    }

    fn raycast(
        &mut self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        asker: EntityId,
    ) -> Option<Hit> {
        let hit = self.state.colliders().raycast(origin, direction, reach, |id| id != asker)?;
        Some(Hit::new(hit.entity, hit.point, hit.normal, hit.distance))
    }

    fn overlap(&mut self, centre: Vec3, radius: f32, asker: EntityId) -> Vec<EntityId> {
        self.state.colliders().overlap(centre, radius, |id| id != asker)
    }
}

impl ControlImports for World {
    fn key_held(&mut self, key: String) -> bool {
        self.state.input.is_down(&key.to_lowercase())
    }

    fn key_pressed(&mut self, key: String) -> bool {
        self.state.input.was_pressed(&key.to_lowercase())
    }

    fn action(&mut self, name: String) -> Answer<ActionState> {
        let playcrew_game::input::ActionState { held, pressed, released, two_axes, x, y } =
            self.state.input.action(&name)?;
        Ok(ActionState { held, pressed, released, two_axes, x, y })
    }
}

impl EventImports for World {
    fn emit(&mut self, sent: Event, target: Option<EntityId>) -> Answer<()> {
        check_limits(&sent.name, 0).and_then(|()| self.state.emit(sent, target))
    }
}

impl ClockImports for World {
    fn now(&mut self) -> Reading {
        let clock = &self.state.clock;
        let (unscaled_time, scale_requested) =
            (f64::from(self.state.frame) * f64::from(DT), clock.wanted_scale());
        Reading {
            paused: clock.is_paused,
            pause_requested: clock.wants_pause,
            scale_requested,
            unscaled_dt: DT,
            unscaled_time,
        }
    }

    fn request_pause(&mut self, paused: bool) {
        self.state.clock.wants_pause = paused;
    }

    fn request_scale(&mut self, scale: f64) {
        self.state.clock.request_scale(scale);
    }
}

impl ReportImports for World {
    fn say(
        &mut self,
        kind: Level,
        entity: EntityId,
        script: u32,
        file: Option<String>,
        line: u32,
        text: String,
    ) {
        let kind = match kind {
            Level::Log => MessageKind::Log,
            Level::Warning => MessageKind::Warning,
            Level::Error => MessageKind::RuntimeError,
        };
        let origin = self.scripts.scripts.get(script as usize).map(|it| {
            let file = shorten(file.as_ref().unwrap_or(&it.file), MAX_NAME_BYTES);
            let owner = self.state.scene.get(entity).filter(|_| !it.name.is_empty());
            let script = owner.map_or(file.into(), |owner| {
                format!("{file}: script {} of {}", it.name, owner.name)
            });
            Origin { entity, script, line }
        });
        self.state.push_message(Message {
            kind,
            origin,
            text: shorten(&text, MAX_MESSAGE_BYTES).into(),
        });
    }
}
