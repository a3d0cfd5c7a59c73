//! Chooses which nodes are solid and which are triggers, and the shape of each.

use std::collections::HashSet;

use glam::{Affine3A, Vec3, Vec3Swizzles};
use playcrew_scene::components::{Body, Collider, Motion, Shape};
use playcrew_scene::{Geometry, ModelFile};

use crate::geometry::box_collider;
use crate::naming::{Role, Suffix};
use crate::nodes::{LevelNode, LevelNodes};
use crate::options::{Options, Solid};

/// The mass in kilograms of a node with the suffix `-rigid`.
const RIGID_MASS: f32 = 10.0;
/// A pad or a teleporter that is lower than this, in metres, can be stood on.
const MAX_PAD_HEIGHT: f32 = 0.6;

fn is_proxy(it: &LevelNode) -> bool {
    matches!(it.meaning.suffix, Some(Suffix::Solid { is_hidden: true, .. }))
}

/// Whether a flat mesh fills its box, which can then stand in for it.
fn is_flat_rectangle(geometry: &Geometry) -> bool {
    let size = geometry.bounds.size();
    let area: f32 = geometry.corners().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    size.min_element() < 1e-3 * size.max_element()
        && area >= 0.95 * (size * size.yzx()).max_element()
}

/// Why a node is or is not solid.
#[derive(Clone, Copy, PartialEq)]
enum Solidity {
    Solid,
    /// The file has colliders, but its exporter writes none for this kind of node.
    AssumedSolid,
    /// The file has colliders, and gives this mesh none.
    Scenery,
    Hidden,
    NotSolid,
}

struct Rules<'a> {
    nodes: &'a LevelNodes,
    /// The parent and the stem of each of Godot's collision meshes.
    proxies: HashSet<(Option<usize>, &'a str)>,
    /// The names of the meshes that Unreal's hulls stand in for.
    hulled: HashSet<&'a str>,
    volumes: &'a HashSet<usize>,
    chosen: Option<Solid>,
    has_own_solids: bool,
    is_from_godot: bool,
}

impl<'a> Rules<'a> {
    fn new(
        nodes: &'a LevelNodes,
        volumes: &'a HashSet<usize>,
        file: &ModelFile,
        options: &Options,
    ) -> Self {
        let proxies = nodes.kept().map(|it| it.1).filter(|it| is_proxy(it));
        let (unreal, godot): (Vec<_>, Vec<_>) = proxies.partition(|it| it.meaning.is_unreal_hull);
        // Several hulls of one mesh are numbered, as in `UCX_Wall_01`.
        let mesh_names = |it: &&'a LevelNode| {
            let stem = it.meaning.stem.as_str();
            let numbered = stem.rsplit_once('_').filter(|it| it.1.parse::<f32>().is_ok());
            numbered.map(|it| it.0).filter(|_| nodes.named(stem).is_none()).unwrap_or(stem)
        };
        // Loose bodies and the player say nothing of how the level itself collides.
        let is_level_collider = |(number, it): (usize, &LevelNode)| {
            let is_loose = |it: &LevelNode| {
                it.meaning.role == Some(Role::Player)
                    || it.node.body.as_ref().is_some_and(|it| it.motion != Motion::Static)
            };
            it.has_solid_collider() && !nodes.lineage(number).any(|it| is_loose(&nodes.all[it]))
        };
        Self {
            nodes,
            proxies: godot.iter().map(|it| (it.node.parent, it.meaning.stem.as_str())).collect(),
            hulled: unreal.iter().map(mesh_names).collect(),
            volumes,
            chosen: options.colliders,
            has_own_solids: nodes.kept().any(is_level_collider),
            is_from_godot: file.generator.contains("Godot"),
        }
    }

    fn of(&self, number: usize) -> Solidity {
        let (nodes, it) = (self.nodes, &self.nodes.all[number]);
        let is_in = |role| nodes.is_in(number, role);
        let volume = nodes.lineage(number).find(|at| {
            let spreads = nodes.all[*at].meaning.role.is_some_and(Role::spreads_to_parts);
            self.volumes.contains(at) && (*at == number || !spreads)
        });
        let stated = nodes.lineage(number).find_map(|it| nodes.all[it].meaning.solid);
        let has_mesh = nodes.geometry(it).is_some();
        let solid_if = |is_solid| if is_solid { Solidity::Solid } else { Solidity::NotSolid };
        if is_in(Role::Player)
            || volume == Some(number)
            || it.is_a_trigger()
            || stated == Some(false)
        {
            Solidity::NotSolid
        } else if it.node.collider.is_some() {
            // With no trigger in it, a marker's own solid is what the player has to touch.
            solid_if(volume.is_none_or(|it| nodes.subtree(it).any(LevelNode::is_a_trigger)))
        } else if is_proxy(it) || it.meaning.role == Some(Role::Clip) && it.children.is_empty() {
            Solidity::Solid
        } else if matches!(it.meaning.suffix, Some(Suffix::Solid { .. } | Suffix::Rigid))
            || stated.is_some()
        {
            solid_if(has_mesh)
        } else if !has_mesh || volume.is_some() || is_in(Role::Spawn) || self.has_proxy(number) {
            Solidity::NotSolid
        } else {
            match self.of_plain_mesh(number) {
                Solidity::NotSolid => Solidity::NotSolid,
                _ if !it.node.is_visible && !is_in(Role::Clip) => Solidity::Hidden,
                other => other,
            }
        }
    }

    fn has_proxy(&self, number: usize) -> bool {
        let it = &self.nodes.all[number];
        let stem = it.meaning.stem.as_str();
        self.hulled.contains(stem)
            || [it.node.parent, Some(number)].iter().any(|at| self.proxies.contains(&(*at, stem)))
    }

    fn of_plain_mesh(&self, number: usize) -> Solidity {
        let (nodes, it) = (self.nodes, &self.nodes.all[number]);
        let has_solid = |root| nodes.subtree(root).any(LevelNode::has_solid_collider);
        let body = nodes.lineage(number).find(|it| nodes.all[*it].node.body.is_some());
        let has_body_shape = body.is_some_and(has_solid) || has_solid(number);
        match self.chosen {
            Some(Solid::All) => Solidity::Solid,
            Some(Solid::Marked) => Solidity::NotSolid,
            None if has_body_shape => Solidity::NotSolid,
            // A body with no shape has one that its exporter could not write.
            None if !self.has_own_solids || body.is_some() => Solidity::Solid,
            // Godot names a mesh after its node when it makes it from a CSG shape or a GridMap.
            None if self.is_from_godot && it.node.is_named_as_its_mesh => Solidity::AssumedSolid,
            None => Solidity::Scenery,
        }
    }
}

/// The nodes that become triggers for their roles.
fn volumes(nodes: &LevelNodes) -> HashSet<usize> {
    let is_a_volume = |(number, it): &(usize, &LevelNode)| match it.meaning.role {
        Some(Role::JumpPad | Role::Teleporter) => {
            let size = nodes.bounds(*number, Affine3A::IDENTITY).map(|it| it.size());
            let is_a_pad =
                size.is_some_and(|it| it.y < MAX_PAD_HEIGHT || it.y < it.xz().min_element() / 2.0);
            !is_a_pad || it.meaning.has_tool_material || it.is_a_trigger()
        }
        Some(Role::Button) => {
            it.is_a_trigger() || !nodes.subtree(*number).any(|it| nodes.has_shape(it))
        }
        role => role.is_some_and(Role::is_a_volume),
    };
    nodes.kept().filter(is_a_volume).map(|it| it.0).collect()
}

fn by_mesh(it: &LevelNode) -> Collider {
    let is_convex = it.meaning.role == Some(Role::Water)
        || matches!(it.meaning.suffix, Some(Suffix::Solid { is_convex: true, .. } | Suffix::Rigid));
    Collider { shape: if is_convex { Shape::Convex } else { Shape::Mesh }, ..Collider::default() }
}

fn make_trigger(nodes: &mut LevelNodes, number: usize) {
    let (it, geometry) = (&nodes.all[number], nodes.geometry(&nodes.all[number]));
    let keeps_shape = it.meaning.role.is_some_and(Role::spreads_to_parts);
    let parts = Vec::from_iter(nodes.family(number).skip(1).filter(|it| {
        !keeps_shape && nodes.all[*it].is_a_trigger() && nodes.all[*it].meaning.role.is_none()
    }));
    let collider = match (&it.node.collider, geometry) {
        (Some(own), _) if parts.is_empty() => own.clone(),
        // Use the mesh itself, since a bounding box would also cover the safe ground inside a moat.
        (_, Some(geometry)) if keeps_shape && !is_flat_rectangle(geometry) => by_mesh(it),
        (_, Some(geometry)) if keeps_shape => box_collider(it.matrix, geometry.bounds, Vec3::ZERO),
        _ => box_collider(it.matrix, nodes.trigger_box(number), Vec3::ZERO),
    };
    parts.into_iter().for_each(|part| nodes.all[part].node.collider = None);
    nodes.all[number].node.collider = Some(Collider { is_trigger: true, ..collider });
}

pub fn choose(nodes: &mut LevelNodes, file: &ModelFile, options: &Options) {
    let volumes = volumes(nodes);
    let rules = Rules::new(nodes, &volumes, file, options);
    let solidities = Vec::from_iter(nodes.kept().map(|(number, _)| (number, rules.of(number))));
    if options.colliders.is_none()
        && !rules.has_own_solids
        && nodes.kept().any(|it| it.1.meaning.suffix.is_some())
    {
        nodes.notes.assumed.say("meshes with no suffix are solid too (--colliders marked)");
    }
    let mut in_order = Vec::from_iter(volumes);
    in_order.sort_unstable();
    in_order.into_iter().for_each(|number| make_trigger(nodes, number));
    for (number, solidity) in solidities {
        let (has_mesh, empty) = (nodes.geometry(&nodes.all[number]).is_some(), nodes.empty_box());
        let it = &mut nodes.all[number];
        let label = match solidity {
            Solidity::AssumedSolid => {
                "Godot exports no collision for CSG shapes and GridMaps, so these are solid (property `solid`)"
            }
            Solidity::Scenery => {
                "the file has colliders, so meshes with none are not solid (--colliders all, or property `solid`)"
            }
            Solidity::Hidden => "hidden objects are not solid (property `solid`)",
            _ => "",
        };
        if !label.is_empty() {
            nodes.notes.assumed.add(label, &it.node.name);
        }
        it.is_solid = matches!(solidity, Solidity::Solid | Solidity::AssumedSolid);
        if it.is_solid && it.node.collider.is_none() {
            it.node.collider = Some(if has_mesh {
                by_mesh(it)
            } else {
                box_collider(it.matrix, empty, Vec3::ZERO)
            });
        }
        if it.is_solid && it.meaning.suffix == Some(Suffix::Rigid) {
            it.node.body = Some(Body { mass: RIGID_MASS, ..Body::default() });
        }
        it.node.is_visible &= !is_proxy(it)
            && !it.meaning.has_tool_material
            && !matches!(it.meaning.role, Some(Role::Clip | Role::Trigger));
    }
}
