//! Makes nodes of an entity's brushes.

use glam::Vec3;
use playcrew_scene::components::{Collider, Shape};
use playcrew_scene::map::{Contents, MAP_UNIT};
use playcrew_scene::{Bounds, ModelFile, Node};

use super::entity::MapEntity;
use crate::naming::NodeMeaning;
use crate::nodes::LevelNodes;
use crate::scripts::Script;

/// How many seconds a player with full health lasts, waist deep.
const LAVA_SECONDS: f32 = 1.0;
const SLIME_SECONDS: f32 = 12.5;
/// Bots keep out of what kills within this many seconds.
const MAX_HAZARD_SECONDS: f32 = 2.0;

/// The world-space bounds of all of an entity's brushes.
pub fn bounds(nodes: &LevelNodes, file: &ModelFile, entity: &MapEntity) -> Option<Bounds> {
    let factor = entity.unit / MAP_UNIT;
    let each = entity.brushes.iter().filter_map(|(mesh, _)| {
        let own = nodes.meshes[*mesh].as_ref()?.bounds;
        Some(Bounds::around(
            (file.meshes[*mesh].pivot + own.centre()) * factor,
            own.size() / 2.0 * factor,
        ))
    });
    each.reduce(Bounds::union)
}

pub fn add_hurt(nodes: &mut LevelNodes, node: usize, seconds: f32) {
    let it = &mut nodes.all[node];
    it.scripts.push(Script::Hurt { seconds });
    it.meaning.tags.extend((seconds <= MAX_HAZARD_SECONDS).then(|| "hazard".into()));
}

fn fill(nodes: &mut LevelNodes, node: usize, contents: Contents) {
    if !contents.is_liquid() {
        let it = &mut nodes.all[node];
        (it.node.collider, it.is_solid) =
            (Some(Collider { shape: Shape::Mesh, ..Collider::default() }), true);
        it.meaning
            .properties
            .extend((contents == Contents::Clip).then(|| ("is_clip".into(), true.into())));
        return;
    }
    let surface = nodes.world_box(node).max.y - nodes.position(node).y;
    let it = &mut nodes.all[node];
    it.node.collider =
        Some(Collider { shape: Shape::Convex, is_trigger: true, ..Collider::default() });
    it.scripts.push(Script::Water { surface });
    match contents {
        Contents::Lava => add_hurt(nodes, node, LAVA_SECONDS),
        Contents::Slime => add_hurt(nodes, node, SLIME_SECONDS),
        _ => {}
    }
    nodes.notes.found.add("liquids", contents.name());
}

/// Adds a node for the entity's first mesh, moved by `offset`, with a child for each other one.
/// `acts` says which contents are more than looks.
pub fn add(
    nodes: &mut LevelNodes,
    file: &ModelFile,
    entity: &MapEntity,
    offset: Vec3,
    acts: fn(Contents) -> bool,
) -> Option<usize> {
    let (factor, mut first) = (entity.unit / MAP_UNIT, None::<(usize, Vec3)>);
    for (file_node, &(mesh, contents)) in (entity.file_node + 1..).zip(&entity.brushes) {
        let (pivot, is_liquid) = (file.meshes[mesh].pivot, contents.is_liquid() && acts(contents));
        if nodes.meshes[mesh].is_none() {
            continue;
        }
        // Under a pool of lava, a child would count as a part of that hazard.
        let parent = first.filter(|_| !is_liquid);
        let name = match parent {
            _ if is_liquid => contents.name().into(),
            None => entity.label(),
            Some((parent, _)) => format!("{} {}", nodes.name(parent), contents.name()),
        };
        let node = Node {
            parent: parent.map(|it| it.0),
            position: parent.map_or(pivot * factor + offset, |it| pivot - it.1),
            scale: Vec3::splat(if parent.is_some() { 1.0 } else { factor }),
            mesh: Some(mesh),
            is_visible: contents.is_visible(),
            ..Node::named(name)
        };
        let node = nodes.push(node, NodeMeaning::default(), false);
        nodes.all[node].file_node = Some(file_node);
        first.get_or_insert((node, pivot));
        if acts(contents) {
            fill(nodes, node, contents);
        }
    }
    first.map(|it| it.0)
}
