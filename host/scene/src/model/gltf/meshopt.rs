//! Buffer views that are compressed with meshoptimizer, as by `gltfpack -c`.

use optimesh::{indexcodec, vertexcodec, vertexfilter};
use playcrew_project::Result;
use serde::Deserialize;

use super::document::View;
use crate::geometry::invalid_model;

/// The format cannot compress further than this, so a larger claim is damage.
const MAX_RATIO: usize = 1024;
const MAX_BYTES: usize = 1 << 30;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CompressedView {
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: String,
}

/// Runs a filter that takes the bytes as wider numbers.
fn filter<T: bytemuck::Pod>(bytes: &mut [u8], run: fn(&mut [T])) {
    let mut numbers: Vec<T> = bytemuck::pod_collect_to_vec(bytes);
    run(&mut numbers);
    bytes.copy_from_slice(bytemuck::cast_slice(&numbers));
}

impl CompressedView {
    pub fn of(view: &View) -> Result<Option<Self>> {
        let names = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
        let extension = names.iter().find_map(|it| view.extensions.get(it));
        extension.map(Self::deserialize).transpose().map_err(invalid_model)
    }

    pub fn decode(&self, compressed: &[u8]) -> Result<Vec<u8>> {
        let size = self.count.saturating_mul(self.byte_stride);
        let decoded = match self.mode.as_str() {
            _ if size > MAX_BYTES.min(MAX_RATIO * compressed.len()) => None,
            "ATTRIBUTES" => self.attributes(compressed, size),
            _ => self.indices(compressed),
        };
        decoded.ok_or_else(|| invalid_model("its meshopt data is damaged"))
    }

    fn attributes(&self, compressed: &[u8], size: usize) -> Option<Vec<u8>> {
        let (stride, mut bytes) = (self.byte_stride, vec![0; size]);
        if !(4..=256).contains(&stride) || !stride.is_multiple_of(4) {
            return None;
        }
        vertexcodec::decode_vertex_buffer(&mut bytes, self.count, stride, compressed).ok()?;
        match (self.filter.as_str(), stride) {
            ("" | "NONE", _) => {}
            ("OCTAHEDRAL", 4) => filter(&mut bytes, vertexfilter::decode_filter_oct8),
            ("OCTAHEDRAL", 8) => filter(&mut bytes, vertexfilter::decode_filter_oct16),
            ("QUATERNION", 8) => filter(&mut bytes, vertexfilter::decode_filter_quat),
            ("EXPONENTIAL", _) => filter(&mut bytes, vertexfilter::decode_filter_exp),
            ("COLOR", 4) => filter(&mut bytes, vertexfilter::decode_filter_color8),
            ("COLOR", 8) => filter(&mut bytes, vertexfilter::decode_filter_color16),
            _ => return None,
        }
        Some(bytes)
    }

    fn indices(&self, compressed: &[u8]) -> Option<Vec<u8>> {
        let decode = match self.mode.as_str() {
            _ if ![2, 4].contains(&self.byte_stride) => return None,
            "TRIANGLES" if self.count.is_multiple_of(3) => indexcodec::decode_index_buffer::<u32>,
            "INDICES" => indexcodec::decode_index_sequence::<u32>,
            _ => return None,
        };
        let mut indices = vec![0; self.count];
        decode(&mut indices, compressed).ok()?;
        Some(
            indices
                .iter()
                .flat_map(|it| it.to_le_bytes().into_iter().take(self.byte_stride))
                .collect(),
        )
    }
}
