//! Caches meshes, textures and skies on the adapter, for as long as their sources are in use.

use std::sync::{Arc, Weak};

use glam::UVec2;
use playcrew_scene::Geometry;
use rustc_hash::FxHashMap;
use wgpu::{Buffer, BufferUsages, TextureFormat, TextureView};

use super::device::{Device, HDR_FORMAT};
use crate::sky::Sky;
use crate::texture::Texture;

/// Keyed by the source's address. The weak pointer stops that address from being reused.
struct Cache<S, T>(FxHashMap<usize, (Weak<S>, T)>);

impl<S, T: Clone> Cache<S, T> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    fn get(&mut self, source: &Arc<S>, upload: impl FnOnce() -> T) -> T {
        self.0
            .entry(Arc::as_ptr(source) as usize)
            .or_insert_with(|| (Arc::downgrade(source), upload()))
            .1
            .clone()
    }

    fn drop_unused(&mut self) {
        self.0.retain(|_, (source, _)| source.strong_count() > 0);
    }
}

pub struct Uploads {
    meshes: Cache<Geometry, [Buffer; 2]>,
    colors: Cache<Texture, TextureView>,
    data: Cache<Texture, TextureView>,
    skies: Cache<Sky, TextureView>,
    white: TextureView,
    flat: TextureView,
}

impl Uploads {
    pub fn new(device: &Device) -> Self {
        let [white, flat] = [[255; 4], [128, 128, 255, 255]]
            .map(|texel| device.image(UVec2::ONE, 1, TextureFormat::Rgba8Unorm, &texel));
        Self {
            meshes: Cache::new(),
            colors: Cache::new(),
            data: Cache::new(),
            skies: Cache::new(),
            white,
            flat,
        }
    }

    pub fn drop_unused(&mut self) {
        self.meshes.drop_unused();
        self.colors.drop_unused();
        self.data.drop_unused();
        self.skies.drop_unused();
    }

    /// Its vertices and its indices.
    pub fn mesh(&mut self, device: &Device, geometry: &Arc<Geometry>) -> [Buffer; 2] {
        self.meshes.get(geometry, || {
            let mut numbers: Vec<f32> = Vec::new();
            for (position, it) in geometry.vertices.iter().zip(&geometry.attributes) {
                let parts: [&[f32]; 4] =
                    [position.as_ref(), it.normal.as_ref(), it.uv.as_ref(), it.color.as_ref()];
                parts.into_iter().for_each(|part| numbers.extend(part));
            }
            [
                device.buffer(&numbers, BufferUsages::VERTEX),
                device.buffer(&geometry.triangles, BufferUsages::INDEX),
            ]
        })
    }

    /// Color, normal, ORM and emissive.
    pub fn maps(&mut self, device: &Device, maps: &[Option<Arc<Texture>>; 4]) -> [TextureView; 4] {
        std::array::from_fn(|slot| {
            let Some(texture) = &maps[slot] else {
                return if slot == 1 { self.flat.clone() } else { self.white.clone() };
            };
            let (cache, format) = match slot {
                0 | 3 => (&mut self.colors, TextureFormat::Rgba8UnormSrgb),
                _ => (&mut self.data, TextureFormat::Rgba8Unorm),
            };
            cache.get(texture, || {
                let levels: Vec<_> =
                    texture.levels.iter().map(|it| it.as_raw().as_slice()).collect();
                device.image(
                    texture.levels[0].dimensions().into(),
                    levels.len() as u32,
                    format,
                    &levels.concat(),
                )
            })
        })
    }

    pub fn sky(&mut self, device: &Device, sky: &Arc<Sky>) -> TextureView {
        self.skies.get(sky, || {
            let channels = sky.texels.iter().flat_map(|it| it.extend(1.0).to_array());
            let texels: Vec<_> =
                channels.flat_map(|it| half::f16::from_f32(it).to_ne_bytes()).collect();
            device.image(sky.size, 1, HDR_FORMAT, &texels)
        })
    }
}
