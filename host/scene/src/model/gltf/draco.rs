//! Primitives that are compressed with Draco.

use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use playcrew_project::Result;
use serde_json::Value as Json;

use super::data::Data;
use super::document::{Accessor, Primitive, index};
use crate::geometry::{MAX_TRIANGLES, invalid_model};

pub struct DracoMesh<'a> {
    mesh: Mesh,
    /// The id of each attribute, by its glTF name.
    ids: &'a Json,
}

impl<'a> DracoMesh<'a> {
    pub fn of(primitive: &'a Primitive, data: &Data) -> Result<Option<Self>> {
        let extension = &primitive.extensions["KHR_draco_mesh_compression"];
        let Some(view) = index(&extension["bufferView"]) else { return Ok(None) };
        let limits = DecodeLimits::default()
            .with_max_faces(MAX_TRIANGLES as u64)
            .with_max_points(3 * MAX_TRIANGLES as u64);
        let (mut buffer, mut mesh) =
            (DecoderBuffer::new(data.view(view)?).with_limits(limits), Mesh::new());
        MeshDecoder::new()
            .decode(&mut buffer, &mut mesh)
            .map_err(|cause| invalid_model(format!("its Draco data is damaged: {cause}")))?;
        Ok(Some(Self { mesh, ids: &extension["attributes"] }))
    }

    /// `None` for an attribute that is not compressed.
    pub fn attribute<const N: usize>(
        &self,
        name: &str,
        stored: &Accessor,
    ) -> Option<Vec<[f32; N]>> {
        let attribute = self.mesh.attribute_by_unique_id(index(&self.ids[name])? as u32)?;
        let numbers = attribute.read_f32s(self.mesh.num_points(), N);
        let element = |it: &[f32; N]| it.map(|number| stored.value_of(number.into()) as f32);
        Some(numbers.as_chunks().0.iter().map(element).collect())
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }
}
