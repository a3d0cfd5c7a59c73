//! What scripts ask of the host: the scene, input and physics.

use playcrew_guest::behavior::scene::{self, Part};
use playcrew_guest::behavior::{self, controls, physics};
use playcrew_guest::{Entity, Value as Tree, Vec3};
use wander_abi::Builtin::*;

use super::Call;
use super::members::HOST_CALL;
use crate::heap::{Body, Heap, charge};
use crate::machine::{Machine, Outcome};
use crate::value::{Value, View};

fn position(id: Entity) -> Outcome<Vec3> {
    Ok(scene::world_position(id)?.into())
}

fn change(id: Entity, part: Part, edit: impl FnOnce(Vec3) -> Vec3) -> Outcome<()> {
    Ok(scene::set_local(id, part, edit(scene::local(id, part)?.into()).into())?)
}

fn entities(heap: &mut Heap, ids: Vec<Entity>) -> Outcome {
    heap.add(Body::List(ids.into_iter().map(Value::entity).collect()))
}

fn has_tag(id: Entity, tag: &str) -> bool {
    scene::tags(id).is_ok_and(|tags| tags.iter().any(|own| own == tag))
}

impl Machine {
    pub(super) fn world(&mut self, call: Call) -> Outcome {
        charge(HOST_CALL)?;
        let (me, heap) = (self.me(), &mut self.heap);
        let (entity, text) = (|index| call.entity(heap, index), |index| call.text(heap, index));
        Ok(match call.builtin {
            Field => heap.import(&Tree::from_atoms(scene::field(entity(0)?, text(1)?, text(2)?)?)),
            Forward => heap.vector(scene::world_direction(entity(0)?, Vec3::NEG_Z.into())?),
            Right => heap.vector(scene::world_direction(entity(0)?, Vec3::X.into())?),
            Up => heap.vector(scene::world_direction(entity(0)?, Vec3::Y.into())?),
            WorldPosition => heap.vector(position(entity(0)?)?),
            Find => Value::entity_or_none(scene::find(text(0)?, me)),
            FindAll => entities(heap, scene::tagged(text(0)?, false))?,
            Children => entities(heap, scene::children(entity(0)?)?)?,
            Count => scene::tagged(text(0)?, true).len().into(),
            Nearest => {
                let (from, reach) = (position(me)?, call.number_or(heap, 1, f64::INFINITY)? as f32);
                let others = scene::tagged(text(0)?, false);
                charge(others.len())?;
                let measured = others
                    .into_iter()
                    .filter_map(|id| Some((id, position(id).ok()?.distance(from))));
                let near = measured.filter(|(id, distance)| *id != me && *distance <= reach);
                Value::entity_or_none(near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(id, _)| id))
            }
            Exists => entity(0).is_ok_and(scene::exists).into(),
            Tagged => text(1).map(|tag| entity(0).is_ok_and(|id| has_tag(id, tag)))?.into(),
            HasComponent => scene::has(entity(0)?, text(1)?)?.into(),
            Spawn => {
                let at = if call.has(1) { call.point(heap, 1)? } else { Vec3::ZERO };
                let name = call.values.get(2).map(|name| heap.show(*name)).transpose()?;
                Value::entity(scene::spawn(text(0)?, at.into(), name.as_deref())?)
            }
            Key => (controls::key_held(text(0)?)
                || self.test_input.held.contains(&text(0)?.to_lowercase()))
            .into(),
            KeyPressed => (controls::key_pressed(text(0)?)
                || self.test_input.pressed.contains(&text(0)?.to_lowercase()))
            .into(),
            Action => controls::action(text(0)?)?.held.into(),
            Pressed => controls::action(text(0)?)?.pressed.into(),
            Released => controls::action(text(0)?)?.released.into(),
            Axis => match controls::action(text(0)?)? {
                state if state.two_axes => heap.vector(Vec3::new(state.x, state.y, 0.0)),
                state => state.x.into(),
            },
            Velocity => heap.vector(physics::velocity(entity(0)?)?),
            Grounded => physics::grounded(entity(0)?)?.into(),
            Jump => physics::jump(
                entity(0)?,
                call.has(1).then(|| call.number(heap, 1)).transpose()?.map(|it| it as f32),
            )?
            .into(),
            Raycast => {
                let direction = call
                    .vector(heap, 1)?
                    .try_normalize()
                    .ok_or("`raycast` needs a direction that is not zero")?;
                let reach = call.number_or(heap, 2, 1000.0)? as f32;
                self.hit =
                    physics::raycast(call.point(heap, 0)?.into(), direction.into(), reach, me)
                        .map(Into::into);
                Value::entity_or_none(self.hit.map(|hit| hit.entity))
            }
            OverlapSphere => {
                let tag = call.has(2).then(|| text(2)).transpose()?;
                let touched =
                    physics::overlap(call.point(heap, 0)?.into(), call.number(heap, 1)? as f32, me);
                Value::entity_or_none(
                    touched.into_iter().find(|id| tag.is_none_or(|tag| has_tag(*id, tag))),
                )
            }
            _ => self.command(call).map(|()| Value::NONE)?,
        })
    }

    fn command(&mut self, call: Call) -> Outcome<()> {
        let (me, heap) = (self.me(), &self.heap);
        let subject = || call.entity(heap, 0);
        match call.builtin {
            SetField => scene::set_field(
                subject()?,
                call.text(heap, 1)?,
                call.text(heap, 2)?,
                &heap.export(call.values[3], 0)?.to_atoms(),
            )?,
            MoveBy => call
                .vector(heap, 1)
                .and_then(|by| change(subject()?, Part::Position, |at| at + by))?,
            MoveToward => {
                let offset = call.point(heap, 1)? - position(subject()?)?;
                let step = ((call.number(heap, 2)? * self.dt) as f32).min(offset.length());
                if offset.length() > 1e-6 {
                    change(subject()?, Part::Position, |at| at + offset / offset.length() * step)?;
                }
            }
            Rotate => {
                let (by, wrap) = (call.vector(heap, 1)?, |angle: f32| {
                    angle - (angle / 360.0).round_ties_even() * 360.0
                });
                change(subject()?, Part::Rotation, |angles| (angles + by).map(wrap))?;
            }
            Look => {
                let to = call.point(heap, 1)? - position(subject()?)?;
                let angles = Vec3::new(to.y.atan2(to.x.hypot(to.z)), (-to.x).atan2(-to.z), 0.0)
                    .map(f32::to_degrees);
                if to.length() > 1e-6 {
                    scene::set_local(subject()?, Part::Rotation, angles.into())?;
                }
            }
            Emit => {
                let target = call.has(2).then(|| call.entity(heap, 2)).transpose()?;
                behavior::emit(me, call.text(heap, 0)?, &heap.export(call.values[1], 0)?, target)?;
            }
            Destroy => subject().into_iter().for_each(scene::destroy),
            AddTag | RemoveTag => {
                scene::set_tag(subject()?, call.text(heap, 1)?, call.builtin == AddTag)?
            }
            SetParent => {
                let parent =
                    (!call.values[1].is_none()).then(|| call.entity(heap, 1)).transpose()?;
                let keep_world = call
                    .values
                    .get(2)
                    .is_none_or(|it| !matches!(heap.view(*it), View::Bool(false)));
                scene::set_parent(subject()?, parent, keep_world)?;
                self.activity_changed = true;
            }
            Teleport => {
                scene::teleport(subject()?, call.point(heap, call.values.len() - 1)?.into())?
            }
            Walk => physics::walk(subject()?, call.vector(heap, 1)?.into())?,
            other => unreachable!("no module handles `{}`", other.name()),
        }
        Ok(())
    }
}
