//! The tree of a glTF scene, with each node's mesh and colliders.

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, Mat4, Quat, Vec3};
use playcrew_project::{Code, Result};
use serde_json::Value as Json;

use super::data::Data;
use super::document::{self, index, numbered};
use super::materials::MaterialData;
use super::physics::{Form, NodePhysics, Part};
use super::triangles::{self, Deformation};
use super::{lights, physics};
use crate::MAX_ENTITIES;
use crate::fields::is_in_range;
use crate::geometry::{RawMesh, invalid_model};
use crate::model::file::{ModelFile, Node};
use crate::model::keyframes::rotation;

/// Our Blender export puts this among the extras of an object that is hidden there.
const HIDDEN_IN_BLENDER: &str = "playcrew_hidden";
/// An endless plane reaches this many metres beyond the rest of the model.
const PLANE_MARGIN: f32 = 10.0;

pub struct Tree<'a> {
    data: &'a Data<'a>,
    materials: &'a MaterialData,
    file: &'a mut ModelFile,
    /// The number in `file.nodes` of each of the document's nodes that is there.
    pub numbers: HashMap<usize, usize>,
    /// The number in `file.meshes` of each of the document's meshes that is used undeformed.
    meshes: HashMap<usize, usize>,
}

impl<'a> Tree<'a> {
    pub fn new(data: &'a Data, materials: &'a MaterialData, file: &'a mut ModelFile) -> Self {
        Self { data, materials, file, numbers: HashMap::new(), meshes: HashMap::new() }
    }

    pub fn read(&mut self) -> Result<()> {
        let physics = physics::read(self.data.document, self.file);
        let order = self.add_nodes(&physics)?;
        let matrices = self.file.matrices();
        for &source in &order {
            let name = self.data.document.node_name(source);
            self.add_mesh(source, &matrices).map_err(|it| it.at(name))?;
        }
        // Colliders' meshes come last, so that they change the name of no mesh that is drawn.
        for &source in &order {
            for part in &physics[source].parts {
                let name = self.data.document.node_name(source);
                self.add_collider(self.numbers[&source], part, &matrices)
                    .map_err(|it| it.at(name))?;
            }
        }
        Ok(())
    }

    fn push(&mut self, node: Node) -> Result<usize> {
        if !is_in_range(node.position) || !is_in_range(node.scale) {
            let name = node.name;
            return Err(invalid_model(format!(
                "the place or scale of {name} is NaN, or is absurdly large"
            )));
        }
        if self.file.nodes.len() >= MAX_ENTITIES {
            return Err(Code::TooLarge.error(format!("a model has at most {MAX_ENTITIES} nodes")));
        }
        self.file.nodes.push(node);
        Ok(self.file.nodes.len() - 1)
    }

    /// Returns the document's numbers of the nodes that were added, parents first.
    fn add_nodes(&mut self, physics: &[NodePhysics]) -> Result<Vec<usize>> {
        let document = self.data.document;
        let joints = HashSet::<_>::from_iter(document.skins.iter().flat_map(|it| &it.joints));
        let roots = document.scene_number().into_iter().flat_map(|it| &document.scenes[it].nodes);
        let mut waiting = Vec::from_iter(roots.rev().map(|it| (*it, None, true)));
        let mut order = Vec::new();
        while let Some((index, parent, is_parent_visible)) = waiting.pop() {
            let source = numbered(&document.nodes, index, "a node")?;
            if self.numbers.contains_key(&index) {
                return Err(invalid_model("its nodes do not form a tree"));
            } else if physics[index].is_merged_into_parent {
                continue;
            }
            let (scale, rotation, position) = source.transform();
            let of_mesh = source.mesh.and_then(|it| document.meshes.get(it)).map(|it| &it.extras);
            let extras = of_mesh.into_iter().chain([&source.extras]).filter_map(Json::as_object);
            let mut extras = serde_json::Map::from_iter(extras.flat_map(Clone::clone));
            let is_visible =
                is_parent_visible && source.extensions["KHR_node_visibility"]["visible"] != false;
            let number = self.push(Node {
                parent,
                position,
                rotation,
                scale,
                is_visible: extras.shift_remove(HIDDEN_IN_BLENDER).is_none() && is_visible,
                is_joint: joints.contains(&index),
                extras,
                light: lights::light(document, source),
                camera: lights::camera(document, source),
                body: physics[index].body.clone(),
                ..Node::named(document.node_name(index))
            })?;
            self.numbers.insert(index, number);
            order.push(index);
            self.add_instances(source, number)?;
            waiting.extend(source.children.iter().rev().map(|it| (*it, Some(number), is_visible)));
        }
        Ok(order)
    }

    /// Adds the children that `EXT_mesh_gpu_instancing` puts in place of a node's mesh.
    fn add_instances(&mut self, source: &document::Node, parent: usize) -> Result<()> {
        let named = &source.extensions["EXT_mesh_gpu_instancing"]["attributes"];
        fn column<const N: usize>(data: &Data, accessor: &Json) -> Result<Vec<[f32; N]>> {
            index(accessor).map_or(Ok(Vec::new()), |it| data.numbers(it))
        }
        let positions = column(self.data, &named["TRANSLATION"])?;
        let turns = column(self.data, &named["ROTATION"])?;
        let scales = column(self.data, &named["SCALE"])?;
        for at in 0..positions.len().max(turns.len()).max(scales.len()) {
            let Node { name, is_visible, .. } = &self.file.nodes[parent];
            self.push(Node {
                parent: Some(parent),
                position: positions.get(at).map_or(Vec3::ZERO, |it| (*it).into()),
                rotation: turns.get(at).map_or(Quat::IDENTITY, |it| rotation(*it)),
                scale: scales.get(at).map_or(Vec3::ONE, |it| (*it).into()),
                is_visible: *is_visible,
                is_instance: true,
                ..Node::named(format!("{name}.{at:03}"))
            })?;
        }
        Ok(())
    }

    fn triangles(&self, mesh: usize, deformation: &Deformation) -> Result<RawMesh> {
        let mesh = numbered(&self.data.document.meshes, mesh, "a mesh")?;
        triangles::read(mesh, self.data, self.materials, deformation)
    }

    /// A skin puts vertices in the scene's space, whatever the transform of its mesh's node. That
    /// transform is taken off here, since it is applied to every mesh.
    fn joints(&self, skin: usize, node: usize, matrices: &[Affine3A]) -> Result<Vec<Mat4>> {
        let skin = numbered(&self.data.document.skins, skin, "a skin")?;
        let binds = skin.inverse_bind_matrices.map(|it| self.data.numbers(it)).transpose()?;
        let to_local = Some(matrices[node].inverse()).filter(Affine3A::is_finite);
        let joint = |(at, joint): (usize, &usize)| {
            let placed = self.numbers.get(joint).map_or(Affine3A::IDENTITY, |it| matrices[*it]);
            let bind = binds.as_ref().and_then(|it| it.get(at)).map(Mat4::from_cols_array);
            Mat4::from(to_local.unwrap_or_default() * placed) * bind.unwrap_or_default()
        };
        Ok(skin.joints.iter().enumerate().map(joint).collect())
    }

    fn add_mesh(&mut self, index: usize, matrices: &[Affine3A]) -> Result<()> {
        let (document, number) = (self.data.document, self.numbers[&index]);
        let source = &document.nodes[index];
        let Some(mesh) = source.mesh else { return Ok(()) };
        let is_deformed = source.skin.is_some() || source.weights.is_some();
        let shape = match self.meshes.get(&mesh).filter(|_| !is_deformed) {
            Some(shape) => *shape,
            None => {
                let joints = source.skin.map(|it| self.joints(it, number, matrices)).transpose()?;
                let deformation = Deformation {
                    weights: source.weights.as_deref(),
                    joints: joints.unwrap_or_default(),
                };
                let raw_mesh = self.triangles(mesh, &deformation)?;
                let name = document.meshes[mesh].name.clone().filter(|it| !it.is_empty());
                self.file.nodes[number].is_named_as_its_mesh =
                    name.is_some() && name == source.name;
                self.file.add_mesh(name.unwrap_or_else(|| document.node_name(index)), raw_mesh)?
            }
        };
        if !is_deformed {
            self.meshes.insert(mesh, shape);
        }
        let (own, rest) = self.file.nodes[number..].split_at_mut(1);
        let mut instances = rest.iter_mut().take_while(|it| it.is_instance).peekable();
        own[0].mesh = instances.peek().is_none().then_some(shape);
        instances.for_each(|it| it.mesh = Some(shape));
        Ok(())
    }

    /// The meshes of a node and its descendants, in the node's own space.
    fn triangles_under(&self, root: usize) -> Result<RawMesh> {
        let (mut whole, mut visited) = (RawMesh::default(), HashSet::new());
        let mut waiting = vec![(root, Affine3A::IDENTITY)];
        while let Some((index, matrix)) = waiting.pop().filter(|it| visited.insert(it.0)) {
            let node = numbered(&self.data.document.nodes, index, "a node")?;
            let matrix = if index == root { matrix } else { matrix * node.matrix() };
            if let Some(mesh) = node.mesh {
                whole.add(self.triangles(mesh, &Deformation::default())?.transformed(matrix))?;
            }
            waiting.extend(node.children.iter().map(|it| (*it, matrix)));
        }
        Ok(whole)
    }

    /// How wide a plane at this node has to be to lie under the whole model.
    fn plane_width(&self, node: usize, matrices: &[Affine3A]) -> f32 {
        let to_local = matrices[node].inverse();
        let reach = self.file.nodes.iter().zip(matrices).map(|(it, matrix)| {
            let bounds = it.mesh.and_then(|it| self.file.meshes[it].raw_mesh.bounds());
            let bounds = bounds.unwrap_or(crate::Bounds::around(Vec3::ZERO, Vec3::ZERO));
            let placed = bounds.transformed(&(to_local * *matrix));
            placed.min.abs().max(placed.max.abs()).with_y(0.0).max_element()
        });
        2.0 * (reach.fold(0.0, f32::max) + PLANE_MARGIN)
    }

    /// A node has room for one collider and one mesh, so what does not fit goes on a new child.
    fn add_collider(&mut self, node: usize, part: &Part, matrices: &[Affine3A]) -> Result<()> {
        let (mut collider, own) = (part.collider.clone(), &self.file.nodes[node]);
        let (name, has_mesh, has_collider) =
            (format!("{} shape", own.name), own.mesh.is_some(), own.collider.is_some());
        let raw_mesh = match &part.form {
            Form::Primitive => None,
            Form::EndlessPlane => {
                collider.size =
                    Vec3::splat(self.plane_width(node, matrices)).with_y(collider.size.y);
                None
            }
            Form::Mesh(mesh) => Some(self.triangles(*mesh, &Deformation::default())?),
            Form::MeshesOf(root) => Some(self.triangles_under(*root)?),
            Form::Triangles(raw_mesh) => Some(raw_mesh.clone()),
        };
        let mesh = raw_mesh.map(|it| self.file.add_mesh(name.clone(), it)).transpose()?;
        let holder = match has_collider || has_mesh && mesh.is_some() {
            true => self.push(Node { parent: Some(node), ..Node::named(name) })?,
            false => node,
        };
        let holder = &mut self.file.nodes[holder];
        if mesh.is_some() {
            (holder.mesh, holder.is_visible) = (mesh, false);
        }
        holder.collider = Some(collider);
        Ok(())
    }
}
