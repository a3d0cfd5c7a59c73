//! wgpu's descriptors, with the fields that never vary filled in.

use glam::UVec2;
use wgpu::util::DeviceExt;
use wgpu::{
    BindGroupLayout, BindingResource, BindingType, BufferUsages, TextureFormat, TextureUsages,
    TextureView,
};

pub const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub const TEXTURE: BindingType = BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Float { filterable: true },
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};
pub const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
pub const UNIFORM: BindingType = buffer_binding(wgpu::BufferBindingType::Uniform);

pub const fn buffer_binding(ty: wgpu::BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub fn describe(
    size: UVec2,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

pub fn attach<'a>(
    view: &'a TextureView,
    resolve_target: Option<&'a TextureView>,
) -> Option<wgpu::RenderPassColorAttachment<'a>> {
    Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target,
        ops: wgpu::Operations::default(),
    })
}

/// A texture that is drawn to on every frame, and made again only when it has to change.
#[derive(Default)]
pub struct Target(Option<wgpu::Texture>);

impl Target {
    pub fn of(&mut self, device: &Device, wanted: wgpu::TextureDescriptor) -> &wgpu::Texture {
        self.0.take_if(|it| it.size() != wanted.size || it.sample_count() != wanted.sample_count);
        let usage = wanted.usage | TextureUsages::RENDER_ATTACHMENT;
        self.0.get_or_insert_with(|| {
            device.gpu.create_texture(&wgpu::TextureDescriptor { usage, ..wanted })
        })
    }

    pub fn view(&mut self, device: &Device, wanted: wgpu::TextureDescriptor) -> TextureView {
        self.of(device, wanted).create_view(&Default::default())
    }
}

pub struct Device {
    pub gpu: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Device {
    pub fn buffer<T: bytemuck::Pod>(&self, items: &[T], usage: BufferUsages) -> wgpu::Buffer {
        // An empty buffer cannot be bound.
        let spare = [T::zeroed()];
        let contents = bytemuck::cast_slice(if items.is_empty() { &spare } else { items });
        let size = (contents.len() as u64).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
        let usage = usage | BufferUsages::COPY_DST;
        let buffer = self.gpu.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    /// `texels` holds each level in turn.
    pub fn image(
        &self,
        size: UVec2,
        levels: u32,
        format: TextureFormat,
        texels: &[u8],
    ) -> TextureView {
        let wanted = wgpu::TextureDescriptor {
            mip_level_count: levels,
            ..describe(size, format, TextureUsages::TEXTURE_BINDING)
        };
        self.gpu
            .create_texture_with_data(&self.queue, &wanted, Default::default(), texels)
            .create_view(&Default::default())
    }

    pub fn sampler(
        &self,
        [address_mode_u, address_mode_v]: [wgpu::AddressMode; 2],
        more: wgpu::SamplerDescriptor,
    ) -> wgpu::Sampler {
        let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
        self.gpu.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter,
            min_filter,
            ..more
        })
    }

    pub fn layout(&self, visibility: wgpu::ShaderStages, types: &[BindingType]) -> BindGroupLayout {
        let entry = |(binding, ty): (u32, &BindingType)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty: *ty,
            count: None,
        };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();
        self.gpu.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        })
    }

    pub fn pipeline_layout(&self, groups: &[BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().map(Some).collect();
        self.gpu.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        })
    }

    pub fn group<const N: usize>(
        &self,
        layout: &BindGroupLayout,
        resources: [BindingResource; N],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.gpu.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    pub fn finish_and_read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        texture: &wgpu::Texture,
    ) -> Result<Vec<u8>, String> {
        let row = texture.width() * 4;
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.gpu.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(padded) * u64::from(texture.height()),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(padded),
            rows_per_image: None,
        };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.gpu.poll(wgpu::PollType::wait_indefinitely()).map_err(|cause| cause.to_string())?;
        let mapped = buffer.get_mapped_range(..).map_err(|cause| cause.to_string())?;
        Ok(mapped
            .chunks(padded as usize)
            .map(|it| &it[..row as usize])
            .collect::<Vec<_>>()
            .concat())
    }
}
