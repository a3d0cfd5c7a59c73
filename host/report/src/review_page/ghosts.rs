//! The boxes that show where a remedy's edits would put things.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec3};
use playcrew_game::Observation;
use playcrew_results::{Edit, position};
use playcrew_scene::{Bounds, EntityId, Primitive};

use super::level::triangles_of;
use super::shape::Triangle;

fn unit_cube(matrix: Affine3A) -> Vec<Triangle> {
    let triangles = Primitive::Cube.geometry().corners();
    triangles.map(|it| it.map(|corner| matrix.transform_point3(corner))).collect()
}

/// The box round an entity, along its own axes.
fn box_round(state: &dyn Observation, id: EntityId) -> Option<Vec<Triangle>> {
    let turn = state.scene().world_rotation(state.scene().get(id)?.id);
    let corners = triangles_of(state, id).into_flattened().into_iter();
    let own = Bounds::of_points(corners.map(|it| turn.inverse() * it))?;
    Some(unit_cube(Affine3A::from_scale_rotation_translation(
        own.size(),
        turn,
        turn * own.centre(),
    )))
}

pub fn ghosts(state: &dyn Observation, edits: &[Edit]) -> Vec<Triangle> {
    let (mut added, mut changed) = (Vec::new(), BTreeMap::new());
    // One entity may be edited more than once.
    let mut change = |id: EntityId, shift: &dyn Fn(Vec3) -> Vec3| {
        let own = changed.entry(id).or_insert_with(|| box_round(state, id).unwrap_or_default());
        own.iter_mut().flatten().for_each(|corner| *corner += shift(*corner));
    };
    for edit in edits {
        match edit {
            Edit::Move { id, by, .. } => change(*id, &|_| position(by)),
            Edit::Stretch { id, toward, anchor, factor, .. } => {
                let (toward, more) = (position(toward), factor.0 as f32 - 1.0);
                change(*id, &|it| toward * (it - position(anchor)).dot(toward) * more);
            }
            Edit::Add { position: centre, size, yaw, .. } => {
                let turn = Quat::from_rotation_y((yaw.0 as f32).to_radians());
                let (size, centre) = (position(size), position(centre));
                added.extend(unit_cube(Affine3A::from_scale_rotation_translation(
                    size, turn, centre,
                )));
            }
            Edit::Set { .. } => {}
        }
    }
    changed.into_values().flatten().chain(added).collect()
}
