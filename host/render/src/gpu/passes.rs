//! The passes that draw the scene's light: one for each shadow map, and one for the picture.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec3, Vec4};
use wgpu::AddressMode::{ClampToEdge, Repeat};
use wgpu::BindingResource::{Sampler, TextureView as View};
use wgpu::{BufferUsages, TextureUsages, TextureView};

use super::batches::{self, Batch};
use super::cascades::{self, Cascade};
use super::device::{DEPTH, Device, HDR_FORMAT, Target, attach, describe};
use super::pipelines::{Kind, PassKind, Pipelines};
use super::uploads::Uploads;
use crate::Lens;
use crate::frame::{Frame, LightData, MAX_LIGHTS, SurfaceParams};

/// Every adapter supports this sample count for our formats.
const SAMPLES: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Globals {
    to_clip: Mat4,
    to_shadow: [Mat4; 3],
    shadow_texels: Vec4,
    sky_light: [Vec4; 6],
    right_ambient: Vec4,
    up_reflections: Vec4,
    forward_is_perspective: Vec4,
    eye_fog_height: Vec4,
    fog_density: Vec4,
    sun: Vec3,
    light_count: u32,
    disc_clear: Vec4,
    lights: [LightData; MAX_LIGHTS],
}

impl Globals {
    fn new(frame: &Frame, cascades: &[Cascade], shadow_side: u32) -> Self {
        let (view, size, environment) = (frame.shot.view, frame.shot.size, &frame.environment);
        let nowhere = Cascade {
            to_clip: Mat4::from_cols(Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::splat(2.0)),
            texel: 0.0,
        };
        let cascades = [0, 1, 2].map(|at| *cascades.get(at).unwrap_or(&nowhere));
        let half = view.half_height(1.0);
        Self {
            to_clip: view.to_clip(size),
            to_shadow: cascades.map(|it| it.to_clip),
            shadow_texels: Vec3::from(cascades.map(|it| it.texel))
                .extend(environment.shadow_softness / shadow_side as f32),
            sky_light: frame.sky.light.map(|it| it.extend(0.0)),
            right_ambient: (view.rotation * Vec3::X * half * size.x as f32 / size.y as f32)
                .extend(frame.ambient()),
            up_reflections: (view.rotation * Vec3::Y * half).extend(environment.reflections),
            forward_is_perspective: view
                .forward()
                .extend(matches!(view.lens, Lens::Perspective(_)).into()),
            eye_fog_height: view.eye.extend(environment.fog_height),
            fog_density: environment.fog_color.linear().extend(environment.fog_density),
            sun: environment.toward_sun(),
            light_count: frame.lights.len() as u32,
            disc_clear: frame.disc().extend(view.fog_start),
            lights: std::array::from_fn(|at| {
                frame.lights.get(at).copied().unwrap_or(LightData::zeroed())
            }),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Instance {
    rows: [Vec4; 3],
    params: SurfaceParams,
}

pub struct Passes {
    pipelines: Pipelines,
    uploads: Uploads,
    repeating: wgpu::Sampler,
    comparing: wgpu::Sampler,
    around: wgpu::Sampler,
    shadows: Target,
    depth: Target,
    multisampled: Target,
    light: Target,
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color_attachments: &[Option<wgpu::RenderPassColorAttachment>],
    depth: &TextureView,
) -> wgpu::RenderPass<'a> {
    let depth = wgpu::RenderPassDepthStencilAttachment {
        view: depth,
        depth_ops: Some(wgpu::Operations::default()),
        stencil_ops: None,
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments,
        depth_stencil_attachment: Some(depth),
        ..Default::default()
    })
}

impl Passes {
    pub fn new(device: &Device) -> Self {
        let mipmap_filter = wgpu::MipmapFilterMode::Linear;
        let compare = Some(wgpu::CompareFunction::GreaterEqual);
        Self {
            pipelines: Pipelines::new(device),
            uploads: Uploads::new(device),
            repeating: device.sampler(
                [Repeat; 2],
                wgpu::SamplerDescriptor { mipmap_filter, ..Default::default() },
            ),
            comparing: device.sampler(
                [ClampToEdge; 2],
                wgpu::SamplerDescriptor { compare, ..Default::default() },
            ),
            around: device.sampler([Repeat, ClampToEdge], Default::default()),
            shadows: Target::default(),
            depth: Target::default(),
            multisampled: Target::default(),
            light: Target::default(),
        }
    }

    /// Returns the light that reaches each pixel.
    pub fn draw(
        &mut self,
        device: &Device,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
    ) -> TextureView {
        self.uploads.drop_unused();
        let (size, mut entries) = (frame.shot.size, Vec::new());
        let side = if size.max_element() > 640 { 2048 } else { 1024 };
        let cascades = cascades::fit(frame, side);
        let globals = Globals::new(frame, &cascades, side);
        let casters: Vec<_> = (0..)
            .zip(&cascades)
            .map(|(at, it)| batches::gather(frame, &it.to_clip, Some(at), &mut entries))
            .collect();
        let seen = batches::gather(frame, &globals.to_clip, None, &mut entries);
        let instance = |it: &crate::frame::Draw| Instance {
            rows: [0, 1, 2].map(|row| Mat4::from(it.matrix).row(row)),
            params: it.params,
        };
        let instances =
            device.buffer(&Vec::from_iter(frame.draws.iter().map(instance)), BufferUsages::STORAGE);
        let (globals, entries) = (
            device.buffer(&[globals], BufferUsages::UNIFORM),
            device.buffer(&entries, BufferUsages::VERTEX),
        );
        let common = device.group(
            &self.pipelines.groups[0],
            [globals.as_entire_binding(), instances.as_entire_binding(), Sampler(&self.repeating)],
        );

        let mut wanted = describe(UVec2::splat(side), DEPTH, TextureUsages::TEXTURE_BINDING);
        wanted.size.depth_or_array_layers = casters.len().max(1) as u32;
        let shadows = self.shadows.of(device, wanted).clone();
        let layers = |dimension, base_array_layer, array_layer_count| {
            shadows.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(dimension),
                base_array_layer,
                array_layer_count,
                ..Default::default()
            })
        };
        for (layer, batches) in (0..).zip(&casters) {
            let mut pass =
                begin(encoder, &[], &layers(wgpu::TextureViewDimension::D2, layer, Some(1)));
            pass.set_bind_group(0, &common, &[]);
            pass.set_vertex_buffer(1, entries.slice(..));
            self.draw_batches(device, &mut pass, batches, 1);
        }

        let (shadows, sky) = (
            layers(wgpu::TextureViewDimension::D2Array, 0, None),
            self.uploads.sky(device, &frame.sky),
        );
        let lighting = device.group(
            &self.pipelines.groups[2],
            [View(&shadows), Sampler(&self.comparing), View(&sky), Sampler(&self.around)],
        );
        let sample_count = if frame.shot.is_antialiased { SAMPLES } else { 1 };
        let sampled = |format| wgpu::TextureDescriptor {
            sample_count,
            ..describe(size, format, TextureUsages::empty())
        };
        let light =
            self.light.view(device, describe(size, HDR_FORMAT, TextureUsages::TEXTURE_BINDING));
        let multisampled =
            (sample_count > 1).then(|| self.multisampled.view(device, sampled(HDR_FORMAT)));
        let color =
            multisampled.as_ref().map_or(attach(&light, None), |it| attach(it, Some(&light)));
        let mut pass = begin(encoder, &[color], &self.depth.view(device, sampled(DEPTH)));
        pass.set_bind_group(0, &common, &[]);
        pass.set_bind_group(2, &lighting, &[]);
        pass.set_vertex_buffer(1, entries.slice(..));
        let (solid, blended) =
            seen.split_at(seen.partition_point(|it| it.kind.pass == PassKind::Solid));
        self.draw_batches(device, &mut pass, solid, sample_count);
        pass.set_pipeline(self.pipelines.get(
            device,
            Kind { pass: PassKind::Sky, ..Kind::default() },
            sample_count,
        ));
        self.bind_maps(device, &mut pass, &Default::default());
        pass.draw(0..3, 0..1);
        self.draw_batches(device, &mut pass, blended, sample_count);
        light
    }

    fn bind_maps(
        &mut self,
        device: &Device,
        pass: &mut wgpu::RenderPass,
        maps: &[Option<std::sync::Arc<crate::texture::Texture>>; 4],
    ) {
        let views = self.uploads.maps(device, maps);
        pass.set_bind_group(
            1,
            &device.group(&self.pipelines.groups[1], views.each_ref().map(View)),
            &[],
        );
    }

    fn draw_batches(
        &mut self,
        device: &Device,
        pass: &mut wgpu::RenderPass,
        batches: &[Batch],
        samples: u32,
    ) {
        let mut bound = None;
        for Batch { kind, draw, entries } in batches {
            pass.set_pipeline(self.pipelines.get(device, *kind, samples));
            let maps = Some(draw.maps.each_ref().map(|it| it.as_ref().map(std::sync::Arc::as_ptr)));
            if std::mem::replace(&mut bound, maps) != maps {
                self.bind_maps(device, pass, &draw.maps);
            }
            let [vertices, indices] = self.uploads.mesh(device, &draw.geometry);
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            let triangles = &draw.geometry.parts[draw.part].triangles;
            pass.draw_indexed(
                3 * triangles.start as u32..3 * triangles.end as u32,
                0,
                entries.clone(),
            );
        }
    }
}
