//! Queries for tools. They look at every collider, which is too slow for a tick.

use glam::{Quat, Vec3};
use playcrew_game::collision::{Collider, Hit, Role, ShapeSpec};
use playcrew_scene::EntityId;
use playcrew_scene::components::Layer;
use rapier3d::math::Pose;
use rapier3d::parry::query::{self, Ray, ShapeCastOptions};
use rapier3d::parry::shape::SharedShape;

use super::Physics;

#[derive(Clone, Copy)]
pub enum Volume {
    Sphere(f32),
    /// Its whole size.
    Box(Vec3),
    Capsule {
        radius: f32,
        height: f32,
    },
}

impl Volume {
    fn shape(self) -> SharedShape {
        let spec = match self {
            Self::Sphere(radius) => ShapeSpec::Sphere(radius),
            Self::Box(size) => ShapeSpec::Box(size),
            Self::Capsule { radius, height } => ShapeSpec::Capsule { radius, height },
        };
        spec.build().expect("only a mesh can fail to build")
    }
}

pub struct Filter<'a> {
    pub counts: &'a dyn Fn(EntityId) -> bool,
    /// The layers to include. An empty list includes all of them.
    pub layers: Vec<Layer>,
    pub triggers: bool,
}

impl Physics {
    fn matching<'a>(&'a self, filter: &'a Filter) -> impl Iterator<Item = &'a Collider> {
        let is_on_a_layer =
            |it: &Collider| filter.layers.is_empty() || filter.layers.contains(&it.layer);
        self.colliders.iter().filter(move |it| {
            (filter.triggers || it.role != Role::Trigger)
                && is_on_a_layer(it)
                && (filter.counts)(it.owner)
        })
    }

    fn nearest_first(&self, filter: &Filter, cast: impl Fn(&Collider) -> Option<Hit>) -> Vec<Hit> {
        let mut hits: Vec<_> = self.matching(filter).filter_map(cast).collect();
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        hits
    }

    /// `direction` has length 1.
    pub fn ray_hits(&self, origin: Vec3, direction: Vec3, reach: f32, filter: &Filter) -> Vec<Hit> {
        let ray = Ray::new(origin, direction);
        self.nearest_first(filter, |it| {
            let found = it.shape.cast_ray_and_get_normal(&it.pose, &ray, reach, true)?;
            Some(Hit {
                entity: it.owner,
                point: ray.point_at(found.time_of_impact),
                normal: found.normal,
                distance: found.time_of_impact,
            })
        })
    }

    /// `direction` has length 1.
    pub fn sweep(
        &self,
        volume: Volume,
        origin: Vec3,
        rotation: Quat,
        direction: Vec3,
        reach: f32,
        filter: &Filter,
    ) -> Vec<Hit> {
        let (shape, pose, options) = (
            volume.shape(),
            Pose::from_parts(origin, rotation),
            ShapeCastOptions::with_max_time_of_impact(reach),
        );
        self.nearest_first(filter, |it| {
            let found = query::cast_shapes(
                &pose,
                direction,
                &*shape,
                &it.pose,
                Vec3::ZERO,
                &*it.shape,
                options,
            )
            .ok()??;
            Some(Hit {
                entity: it.owner,
                point: it.pose * found.witness2,
                normal: it.pose.rotation * found.normal2,
                distance: found.time_of_impact,
            })
        })
    }

    pub fn touching(
        &self,
        volume: Volume,
        origin: Vec3,
        rotation: Quat,
        filter: &Filter,
    ) -> Vec<EntityId> {
        let (shape, pose) = (volume.shape(), Pose::from_parts(origin, rotation));
        let touched = self.matching(filter).filter(|it| {
            query::intersection_test(&pose, &*shape, &it.pose, &*it.shape)
                .is_ok_and(|found| found.intersecting)
        });
        touched.map(|it| it.owner).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}
