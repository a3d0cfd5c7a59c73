//! Makes edits that suit an object's shape, and applies them to a scene.

use glam::{Quat, Vec3};
use playcrew_project::json::round;
use playcrew_results::{Edit, Number, point, position};
use playcrew_scene::{Color, Entity, EntityId, Scene, Value};

use crate::site::{Object, Site, flat};

/// A shape with more triangles is not checked for being convex.
const MAX_TRIANGLES: usize = 400;
/// A side faces a direction if the cosine between them is at least this.
const MIN_ALIGNMENT: f32 = 0.85;
/// What a shortened object keeps at least, in metres.
const MIN_LENGTH: f32 = 0.2;
/// Added blocks stand out, so that the designer finds them.
const BLOCK_COLOR: Color = Color([0.95, 0.6, 0.2, 1.0]);

/// The next length of whole decimetres, which a person would type.
pub fn rounded_up(metres: f32) -> f32 {
    (metres * 10.0 - 0.01).ceil() / 10.0
}

/// The box round an object's colliders, along the object's own axes.
pub struct OwnBox {
    pub axes: [Vec3; 3],
    /// The extent along each of those axes.
    pub min: Vec3,
    pub max: Vec3,
    /// Scaling a shape that is not convex, such as a whole room, would move much else.
    pub is_convex: bool,
}

impl OwnBox {
    /// The index of the axis that is nearest to a direction, and that axis turned to face it.
    pub fn facing(&self, direction: Vec3) -> (usize, Vec3) {
        let at = Vec3::from(self.axes.map(|it| it.dot(direction).abs())).max_position();
        (at, self.axes[at] * self.axes[at].dot(direction).signum())
    }

    pub fn length(&self, direction: Vec3) -> f32 {
        (self.max - self.min)[self.facing(direction).0]
    }

    /// How far along its outward normal the side lies that faces a direction.
    pub fn side(&self, direction: Vec3) -> f32 {
        let (at, outward) = self.facing(direction);
        if outward.dot(self.axes[at]) > 0.0 { self.max[at] } else { -self.min[at] }
    }

    /// Its two axes that are not upright.
    pub fn level_axes(&self) -> [Vec3; 2] {
        let up = self.facing(Vec3::Y).0;
        [1, 2].map(|it| flat(self.axes[(up + it) % 3]).normalize_or(Vec3::X))
    }

    pub fn centre(&self) -> Vec3 {
        (0..3).map(|at| self.axes[at] * self.min[at].midpoint(self.max[at])).sum()
    }
}

fn own_axes(scene: &Scene, id: EntityId) -> [Vec3; 3] {
    let matrix = scene.world_matrix(id);
    Vec3::AXES.map(|it| matrix.transform_vector3(it).normalize_or(it))
}

fn precise(vector: Vec3) -> [Number; 3] {
    vector.to_array().map(|it| Number(round(it, 5)))
}

impl Site<'_> {
    pub fn own_box(&self, id: EntityId) -> OwnBox {
        let axes = own_axes(self.state.scene(), id);
        let faces = Vec::from_iter(self.state.volumes(id).iter().flat_map(|it| it.triangles()));
        let along = faces.iter().flatten().map(|it| Vec3::from(axes.map(|axis| axis.dot(*it))));
        let (min, max) =
            along.fold((Vec3::MAX, Vec3::MIN), |(min, max), it| (min.min(it), max.max(it)));
        let has_all_on_one_side = |[a, b, c]: &[Vec3; 3]| {
            let normal = (*b - *a).cross(*c - *a).normalize_or_zero();
            let heights = || faces.iter().flatten().map(|it| normal.dot(*it - *a));
            heights().all(|it| it < 0.02) || heights().all(|it| it > -0.02)
        };
        let is_convex =
            (1..=MAX_TRIANGLES).contains(&faces.len()) && faces.iter().all(has_all_on_one_side);
        OwnBox { axes, min, max, is_convex }
    }

    /// Moves out the side of an object that faces `toward`, or moves it in if `metres` is negative.
    /// `None` if the object's shape or its script does not allow that.
    pub fn stretch(&self, object: &Object, toward: Vec3, metres: f32) -> Option<Edit> {
        let (own, loaded) = (self.own_box(object.id), self.level.game.loaded());
        let (outward, length) = (own.facing(toward).1, own.length(toward));
        let alignment = outward.dot(toward.normalize_or_zero());
        let by = rounded_up(metres.abs() / alignment).copysign(metres);
        let is_placed_by_script = loaded.bounds(object.id) != self.state.bounds(object.id);
        let is_possible = own.is_convex && alignment >= MIN_ALIGNMENT && !is_placed_by_script;
        (is_possible && length > 0.01 && length + by >= MIN_LENGTH.min(length)).then(|| {
            Edit::Stretch {
                id: object.id,
                entity: object.name.clone(),
                toward: precise(outward),
                by: Number::of(by),
                anchor: precise(own.centre() - outward * length / 2.0),
                factor: Number(round((length + by) / length, 6)),
            }
        })
    }

    /// Adds a box whose top is centred on `top`. `size` is along `direction`, then down, then
    /// across. `others` are edits that go with it, whose names are taken.
    pub fn block(
        &self,
        name: &str,
        (top, direction): (Vec3, Vec3),
        size: Vec3,
        others: &[Edit],
    ) -> Edit {
        // The place is part of the name, so that the remedies of different findings never clash.
        let base =
            format!("{name}_{}_{}", top.x.round() as i32, top.z.round() as i32).replace('-', "m");
        let mut names = (1..).map(|it| if it == 1 { base.clone() } else { format!("{base}_{it}") });
        let is_free = |it: &String| {
            self.state.scene().matches(it).is_empty()
                && others.iter().all(|edit| edit.entity() != it)
        };
        let mut yaw = round((-direction.z).atan2(direction.x).to_degrees().rem_euclid(180.0), 2);
        let mut size = size;
        while yaw >= 90.0 {
            (yaw, size) = (round(yaw - 90.0, 2), Vec3::new(size.z, size.y, size.x));
        }
        Edit::Add {
            entity: names.find(is_free).expect("numbers never end"),
            position: point(top - Vec3::Y * size.y / 2.0),
            size: point(size),
            yaw: Number(yaw),
        }
    }
}

pub fn shift(object: &Object, by: Vec3) -> Edit {
    Edit::Move { id: object.id, entity: object.name.clone(), by: point(by) }
}

/// An edit of an entity that is gone does nothing.
pub fn apply(edits: &[Edit], scene: &mut Scene) {
    for edit in edits {
        match edit {
            Edit::Move { id, by, .. } => {
                scene.set_world_position(*id, scene.world_position(*id) + position(by))
            }
            Edit::Stretch { id, toward, anchor, factor, .. } => {
                let (toward, origin, factor) =
                    (position(toward), scene.world_position(*id), factor.0 as f32);
                let axis =
                    Vec3::from(own_axes(scene, *id).map(|it| it.dot(toward).abs())).max_position();
                scene.set_world_position(
                    *id,
                    origin + toward * (origin - position(anchor)).dot(toward) * (factor - 1.0),
                );
                if let Some(entity) = scene.get_mut(*id) {
                    entity.components.transform.scale[axis] *= factor;
                }
            }
            Edit::Add { entity, position: centre, size, yaw } => {
                let mut block = Entity::named(entity);
                let own = &mut block.components;
                (own.transform.position, own.transform.scale) = (position(centre), position(size));
                own.transform.rotation = Vec3::Y * yaw.0 as f32;
                own.mesh.get_or_insert_default().color = BLOCK_COLOR;
                own.collider = Some(Box::default());
                // A scene that is full stays as it is, and the finding then stays too.
                _ = scene.add(block);
            }
            Edit::Set { id, param, to, .. } => {
                if let Some(entity) = scene.get_mut(*id) {
                    entity.vars.insert(param.clone(), Value::Number(to.0));
                }
            }
        }
    }
}

/// A level direction, turned about Y.
pub fn turned(direction: Vec3, radians: f32) -> Vec3 {
    Quat::from_rotation_y(radians) * direction
}
