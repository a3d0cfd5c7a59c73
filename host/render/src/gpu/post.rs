//! The passes of `post.wgsl`.

use bytemuck::{Pod, Zeroable};
use wgpu::BindingResource::{Sampler, TextureView as View};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::device::{Device, HDR_FORMAT, SAMPLER, TEXTURE, Target, UNIFORM, attach, describe};
use crate::frame::Frame;

const SCREEN: TextureFormat = TextureFormat::Rgba8Unorm;
const BLOOM_ROWS: u32 = 112;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Grading {
    exposure: f32,
    tonemap: u32,
    saturation: f32,
    contrast: f32,
    vignette: f32,
    bloom_intensity: f32,
    bloom_threshold: f32,
    aspect: f32,
}

pub struct Post {
    layout: wgpu::BindGroupLayout,
    pipelines: [wgpu::RenderPipeline; 4],
    sampler: wgpu::Sampler,
    blooms: [Target; 2],
    screen: Target,
}

impl Post {
    pub fn new(device: &Device) -> Self {
        let module = &device.gpu.create_shader_module(wgpu::include_wgsl!("post.wgsl"));
        let layout =
            device.layout(wgpu::ShaderStages::FRAGMENT, &[UNIFORM, SAMPLER, TEXTURE, TEXTURE]);
        let build = |(name, format): (&str, TextureFormat)| {
            device.gpu.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(&device.pipeline_layout(std::slice::from_ref(&layout))),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(name),
                    compilation_options: Default::default(),
                    targets: &[Some(format.into())],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            pipelines: [
                ("gather", HDR_FORMAT),
                ("blur_across", HDR_FORMAT),
                ("blur_down", HDR_FORMAT),
                ("grade", SCREEN),
            ]
            .map(build),
            layout,
            sampler: device.sampler([wgpu::AddressMode::ClampToEdge; 2], Default::default()),
            blooms: Default::default(),
            screen: Target::default(),
        }
    }

    pub fn draw(
        &mut self,
        device: &Device,
        encoder: &mut wgpu::CommandEncoder,
        frame: &Frame,
        light: &TextureView,
    ) -> TextureView {
        let (size, it) = (frame.shot.size, &frame.environment);
        let grading = Grading {
            exposure: frame.exposure(),
            tonemap: it.tonemap as u32,
            saturation: it.saturation,
            contrast: it.contrast,
            vignette: it.vignette,
            bloom_intensity: it.bloom_intensity,
            bloom_threshold: it.bloom_threshold,
            aspect: size.x as f32 / size.y as f32,
        };
        let grading = device.buffer(&[grading], wgpu::BufferUsages::UNIFORM);
        let small = (size * BLOOM_ROWS / size.y).clamp(glam::UVec2::ONE, size);
        let [a, b] = &self
            .blooms
            .each_mut()
            .map(|it| it.view(device, describe(small, HDR_FORMAT, TextureUsages::TEXTURE_BINDING)));
        let screen = self.screen.view(device, describe(size, SCREEN, TextureUsages::COPY_SRC));
        let steps = [(light, light, a), (a, a, b), (b, b, a), (light, a, &screen)];
        for (pipeline, (source, bloom, target)) in self.pipelines.iter().zip(steps) {
            let color_attachments = &[attach(target, None)];
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments,
                ..Default::default()
            });
            let resources =
                [grading.as_entire_binding(), Sampler(&self.sampler), View(source), View(bloom)];
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &device.group(&self.layout, resources), &[]);
            pass.draw(0..3, 0..1);
        }
        screen
    }
}
