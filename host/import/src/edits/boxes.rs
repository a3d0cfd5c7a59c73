//! The plain solid boxes that were added to a scene, which a level's file can take as its own.

use glam::Vec3;
use playcrew_project::shorten;
use playcrew_scene::components::{Collider, Shape, Transform};
use playcrew_scene::{Editor, Entity};

use super::Change;

/// Blender cuts a longer name short.
const MAX_NAME_BYTES: usize = 63;

/// The name that a box has in a level's file. A map cannot hold a quotation mark.
pub fn box_name(name: &str) -> &str {
    shorten(name, MAX_NAME_BYTES).split('"').next().unwrap_or_default()
}

fn is_plain_box(entity: &Entity) -> bool {
    let (components, plain) = (&entity.components, Collider::default());
    let fills_the_mesh = |it: &Collider| {
        [Shape::Auto, Shape::Box].contains(&it.shape)
            && !it.is_trigger
            && (it.size, it.offset, it.rotation) == (plain.size, plain.offset, plain.rotation)
    };
    let Transform { rotation, scale, .. } = components.transform;
    entity.enabled
        && entity.parent().is_none()
        && entity.instance.is_none()
        && entity.children().is_empty()
        && entity.behaviors.is_empty()
        && components.body.is_none()
        && components.mesh.as_ref().is_some_and(|it| it.mesh == "cube")
        && components.collider.as_deref().is_some_and(fills_the_mesh)
        && rotation.with_y(0.0) == Vec3::ZERO
        && scale.min_element() > 0.0
}

pub fn added_boxes(editor: &Editor) -> impl Iterator<Item = (&Entity, Change)> {
    let is_added = |it: &&Entity| is_plain_box(it) && editor.written(it.id)["node"].is_null();
    editor.scene().iter().filter(is_added).map(|it| {
        let Transform { position, rotation, scale } = it.components.transform;
        (it, Change::Add { centre: position, size: scale, yaw: rotation.y })
    })
}
