//! The pipelines of `scene.wgsl`, each built when it is first used.

use rustc_hash::FxHashMap;
use wgpu::{BindingType, CompareFunction, RenderPipeline, ShaderStages, VertexStepMode};

use super::device::{DEPTH, Device, HDR_FORMAT, SAMPLER, TEXTURE, UNIFORM, buffer_binding};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PassKind {
    Shadow,
    #[default]
    Solid,
    Sky,
    Blended,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    pub pass: PassKind,
    pub is_mapped: bool,
    pub is_double_sided: bool,
    pub is_mirrored: bool,
}

pub struct Pipelines {
    module: wgpu::ShaderModule,
    /// The bind group layouts of the frame, of a material's textures and of the lighting.
    pub groups: [wgpu::BindGroupLayout; 3],
    built: FxHashMap<(Kind, u32), RenderPipeline>,
}

impl Pipelines {
    pub fn new(device: &Device) -> Self {
        let shadows = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let instances = buffer_binding(wgpu::BufferBindingType::Storage { read_only: true });
        let comparing = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let groups = [
            device.layout(ShaderStages::VERTEX_FRAGMENT, &[UNIFORM, instances, SAMPLER]),
            device.layout(ShaderStages::FRAGMENT, &[TEXTURE; 4]),
            device.layout(ShaderStages::FRAGMENT, &[shadows, comparing, TEXTURE, SAMPLER]),
        ];
        Self {
            module: device.gpu.create_shader_module(wgpu::include_wgsl!("scene.wgsl")),
            groups,
            built: FxHashMap::default(),
        }
    }

    pub fn get(&mut self, device: &Device, kind: Kind, samples: u32) -> &RenderPipeline {
        if !self.built.contains_key(&(kind, samples)) {
            self.built.insert((kind, samples), self.build(device, kind, samples));
        }
        &self.built[&(kind, samples)]
    }

    fn build(&self, device: &Device, kind: Kind, samples: u32) -> RenderPipeline {
        let (is_shadow, is_blended) =
            (kind.pass == PassKind::Shadow, kind.pass == PassKind::Blended);
        let (vertex, fragment) = match kind.pass {
            PassKind::Shadow => ("shadow_vertex", kind.is_mapped.then_some("shadow_fragment")),
            PassKind::Sky => ("sky_vertex", Some("sky_fragment")),
            PassKind::Solid | PassKind::Blended => ("surface_vertex", Some("surface_fragment")),
        };
        let buffers = [
            Some(wgpu::VertexBufferLayout {
                array_stride: 44,
                step_mode: VertexStepMode::Vertex,
                attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x3],
            }),
            Some(wgpu::VertexBufferLayout {
                array_stride: 8,
                step_mode: VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![4 => Uint32x2],
            }),
        ];
        let constants = [("MAPPED", kind.is_mapped.into()), ("BLENDED", is_blended.into())];
        let options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let targets = [Some(wgpu::ColorTargetState {
            blend: is_blended.then_some(wgpu::BlendState::ALPHA_BLENDING),
            ..HDR_FORMAT.into()
        })];
        device.gpu.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&device.pipeline_layout(&self.groups[..if is_shadow { 2 } else { 3 }])),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(vertex),
                compilation_options: options.clone(),
                buffers: if kind.pass == PassKind::Sky { &[] } else { &buffers },
            },
            primitive: wgpu::PrimitiveState {
                front_face: if kind.is_mirrored {
                    wgpu::FrontFace::Cw
                } else {
                    wgpu::FrontFace::Ccw
                },
                cull_mode: (!kind.is_double_sided).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(kind.pass < PassKind::Sky),
                depth_compare: Some(CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            fragment: fragment.map(|name| wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(name),
                compilation_options: options,
                targets: if is_shadow { &[] } else { &targets },
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
