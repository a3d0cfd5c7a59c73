//! Pictures on a graphics adapter: shadows, then surfaces and sky, then bloom and grading.

mod batches;
mod cascades;
mod device;
mod passes;
mod pipelines;
mod post;
mod uploads;

use std::sync::{Arc, Mutex, PoisonError};

use crate::frame::Frame;
use device::Device;
use passes::Passes;
use post::Post;

pub struct Gpu {
    pub name: String,
    pub is_software: bool,
    device: Device,
    passes: Passes,
    post: Post,
    /// The first error that wgpu reported. Without a handler it would panic.
    fault: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    pub fn open() -> Result<Self, String> {
        let flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor {
                flags,
                ..wgpu::InstanceDescriptor::new_without_display_handle()
            }
            .with_env(),
        );
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference,
            ..Default::default()
        });
        let adapter = pollster::block_on(adapter).map_err(|cause| cause.to_string())?;
        let wanted =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (gpu, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|cause| cause.to_string())?;
        let fault = Arc::<Mutex<Option<String>>>::default();
        let noted = fault.clone();
        gpu.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            noted.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error.to_string());
        }));
        let (info, device) = (adapter.get_info(), Device { gpu, queue });
        Ok(Self {
            name: format!("{} on {:?}", info.name, info.backend),
            is_software: info.device_type == wgpu::DeviceType::Cpu,
            passes: Passes::new(&device),
            post: Post::new(&device),
            device,
            fault,
        })
    }

    /// RGBA, row by row.
    pub fn draw(&mut self, frame: &Frame) -> Result<Vec<u8>, String> {
        let mut encoder = self.device.gpu.create_command_encoder(&Default::default());
        let light = self.passes.draw(&self.device, &mut encoder, frame);
        let graded = self.post.draw(&self.device, &mut encoder, frame, &light);
        let pixels = self.device.finish_and_read(encoder, graded.texture());
        self.fault.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(pixels, Err)
    }
}
