//! Triggers that an import adds beside solid things, which cannot sense the player themselves.

use glam::{Affine3A, Vec3};
use playcrew_scene::components::Collider;
use playcrew_scene::{Bounds, Node};

use crate::geometry::box_collider;
use crate::naming::NodeMeaning;
use crate::nodes::LevelNodes;
use crate::scripts::Script;

/// Points just outside the middle of each face of a box, as seen from `origin`. A line of sight to a
/// solid ends at one of these.
pub fn face_points(bounds: Bounds, origin: Vec3) -> Vec<Vec3> {
    let half = bounds.size() / 2.0 + 0.03;
    Vec3::AXES
        .into_iter()
        .flat_map(|it| [it, -it])
        .map(|it| bounds.centre() + it * half - origin)
        .collect()
}

impl LevelNodes {
    fn add_trigger(&mut self, node: Node, collider: Collider, scripts: Vec<Script>) -> usize {
        let node = Node { collider: Some(Collider { is_trigger: true, ..collider }), ..node };
        let number = self.push(node, NodeMeaning::default(), false);
        self.all[number].scripts = scripts;
        number
    }

    /// Adds a trigger that stays where it is. Its position is the centre of `bounds`.
    pub fn add_fixed_sensor(
        &mut self,
        name: String,
        bounds: Bounds,
        scripts: Vec<Script>,
    ) -> usize {
        let own = Bounds::around(Vec3::ZERO, bounds.size() / 2.0);
        let node = Node { position: bounds.centre(), ..Node::named(name) };
        self.add_trigger(node, box_collider(Affine3A::IDENTITY, own, Vec3::ZERO), scripts)
    }

    /// Adds a trigger that moves with `parent` and has its position. `collider` is in its space.
    pub fn add_child_sensor(
        &mut self,
        parent: usize,
        collider: Collider,
        scripts: Vec<Script>,
    ) -> usize {
        let node =
            Node { parent: Some(parent), ..Node::named(format!("{} sensor", self.name(parent))) };
        self.add_trigger(node, collider, scripts)
    }

    /// A box on top of a node, in its space, that a player who stands there touches.
    pub fn box_on_top(&self, of: usize, inset: f32) -> Collider {
        const HEIGHT: f32 = 0.3;
        let (bounds, matrix) = (self.world_box(of), self.all[of].matrix);
        let half = (bounds.size() / 2.0 - inset).max(bounds.size() / 4.0).with_y(HEIGHT / 2.0);
        let above = Bounds::around(bounds.centre().with_y(bounds.max.y + HEIGHT / 2.0), half);
        box_collider(matrix, above.transformed(&matrix.inverse()), Vec3::ZERO)
    }
}
