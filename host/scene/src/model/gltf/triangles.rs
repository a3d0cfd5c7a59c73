//! The vertices and faces of a glTF mesh, as its morph targets and its skin shape them.

use glam::{Mat4, Vec2, Vec3};
use playcrew_project::Result;

use super::data::Data;
use super::document::{Mesh, Primitive};
use super::draco::DracoMesh;
use super::materials::MaterialData;
use crate::Attributes;
use crate::geometry::{RawMesh, invalid_model};

const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// What a node does to its mesh.
#[derive(Default)]
pub struct Deformation<'a> {
    /// Replaces the weights of the mesh's morph targets.
    pub weights: Option<&'a [f32]>,
    /// How each joint of its skin moves a vertex. Empty with no skin.
    pub joints: Vec<Mat4>,
}

struct Reader<'a> {
    data: &'a Data<'a>,
    primitive: &'a Primitive,
    draco: Option<DracoMesh<'a>>,
}

pub fn read(
    mesh: &Mesh,
    data: &Data,
    materials: &MaterialData,
    deformation: &Deformation,
) -> Result<RawMesh> {
    let mut raw_mesh = RawMesh::default();
    for primitive in mesh.primitives.iter().filter(|it| it.mode.is_none_or(|it| it >= TRIANGLES)) {
        let reader = Reader { data, primitive, draco: DracoMesh::of(primitive, data)? };
        let mut vertices = reader.vertices(materials)?;
        reader.morph(&mut vertices, deformation.weights.unwrap_or(&mesh.weights))?;
        reader.skin(&mut vertices, &deformation.joints)?;
        let triangles = reader.triangles(vertices.len())?;
        raw_mesh.add(RawMesh::of(vertices, triangles, primitive.material))?;
    }
    Ok(raw_mesh)
}

impl Reader<'_> {
    /// Empty if the primitive has no such attribute.
    fn attribute<const N: usize>(&self, name: &str) -> Result<Vec<[f32; N]>> {
        let Some(&number) = self.primitive.attributes.get(name) else { return Ok(Vec::new()) };
        let accessor = self.data.accessor(number)?;
        let compressed = self.draco.as_ref().and_then(|it| it.attribute(name, accessor));
        compressed.map_or_else(|| self.data.numbers(number), Ok)
    }

    /// An attribute that changes only looks is left out if it cannot be read.
    fn vertices(&self, materials: &MaterialData) -> Result<Vec<(Vec3, Attributes)>> {
        let positions = self.attribute("POSITION")?.into_iter();
        let mut vertices = Vec::from_iter(positions.map(|it| (it.into(), Attributes::default())));
        let (set, mapping) = materials.mapping(self.primitive.material);
        for (it, normal) in vertices.iter_mut().zip(self.attribute("NORMAL").unwrap_or_default()) {
            it.1.normal = normal.into();
        }
        let coordinates = self.attribute(&format!("TEXCOORD_{set}")).unwrap_or_default();
        for (it, uv) in vertices.iter_mut().zip(coordinates) {
            it.1.uv = mapping.transform_point2(Vec2::from(uv));
        }
        for (it, color) in vertices.iter_mut().zip(self.attribute("COLOR_0").unwrap_or_default()) {
            it.1.color = color.into();
        }
        Ok(vertices)
    }

    fn morph(&self, vertices: &mut [(Vec3, Attributes)], weights: &[f32]) -> Result<()> {
        for (target, weight) in self.primitive.targets.iter().zip(weights) {
            if let Some(&offsets) = target.get("POSITION").filter(|_| *weight != 0.0) {
                for (it, offset) in vertices.iter_mut().zip(self.data.numbers(offsets)?) {
                    it.0 += Vec3::from(offset) * *weight;
                }
            }
        }
        Ok(())
    }

    fn skin(&self, vertices: &mut [(Vec3, Attributes)], joints: &[Mat4]) -> Result<()> {
        if joints.is_empty() {
            return Ok(());
        }
        let mut sums = vec![Mat4::ZERO; vertices.len()];
        for set in 0.. {
            let numbers = self.attribute::<4>(&format!("JOINTS_{set}"))?;
            let weights = self.attribute::<4>(&format!("WEIGHTS_{set}"))?;
            if numbers.is_empty() {
                break;
            }
            for ((sum, numbers), weights) in sums.iter_mut().zip(numbers).zip(weights) {
                for (number, weight) in numbers.into_iter().zip(weights).filter(|it| it.1 > 0.0) {
                    let joint = joints.get(number as usize);
                    *sum += *joint
                        .ok_or_else(|| invalid_model("it uses a joint that does not exist"))?
                        * weight;
                }
            }
        }
        for (it, sum) in vertices.iter_mut().zip(sums).filter(|it| it.1.w_axis.w > 0.0) {
            // The last element is the sum of the weights, which exporters do not always make 1.
            it.0 = sum.project_point3(it.0);
            it.1.normal = (sum * it.1.normal.extend(0.0)).truncate();
        }
        Ok(())
    }

    fn triangles(&self, vertices: usize) -> Result<Vec<[u32; 3]>> {
        let indices = match (&self.draco, self.primitive.indices) {
            _ if vertices == 0 => Vec::new(),
            (Some(draco), _) => return Ok(draco.triangles()),
            (None, Some(accessor)) => self.data.indices(accessor)?,
            (None, None) => (0..vertices as u32).collect(),
        };
        let runs = indices.windows(3);
        Ok(match self.primitive.mode {
            Some(TRIANGLE_STRIP) => {
                runs.enumerate().map(|(at, run)| [run[at % 2], run[1 - at % 2], run[2]]).collect()
            }
            Some(TRIANGLE_FAN) => runs.map(|run| [indices[0], run[1], run[2]]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }
}
