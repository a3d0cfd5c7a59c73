//! The one renderer of a process: the graphics adapter if there is one, else the CPU preview.

use std::sync::{Mutex, OnceLock, PoisonError};

use playcrew_project::{Code, Error, Result};

use crate::frame::Frame;
use crate::gpu::Gpu;
use crate::rays::BvhCache;
use crate::{Canvas, RenderAssets, RenderScene, Shot, preview};

const RENDERER_VARIABLE: &str = "PLAYCREW_RENDERER";

pub struct Renderer {
    pub name: String,
    /// Whether it draws on the CPU, in which case its speed says nothing about a player's machine.
    pub is_software: bool,
    gpu: Option<Mutex<Gpu>>,
    bvh_cache: Mutex<BvhCache>,
}

impl Renderer {
    /// Whether the user has turned off all pictures that are not explicitly requested.
    pub fn is_off() -> bool {
        std::env::var(RENDERER_VARIABLE).is_ok_and(|it| it == "none")
    }

    pub fn shared() -> Result<&'static Self> {
        static SHARED: OnceLock<Result<Renderer>> = OnceLock::new();
        SHARED.get_or_init(Self::open).as_ref().map_err(Clone::clone)
    }

    fn open() -> Result<Self> {
        let gpu = match std::env::var(RENDERER_VARIABLE).unwrap_or_default().as_str() {
            "" | "auto" => Gpu::open().ok(),
            "cpu" | "none" => None,
            "gpu" => Some(Gpu::open().map_err(|why| {
                Code::NotFound.error(format!("there is no graphics adapter: {why}")).hint(format!(
                    "install a driver, such as Mesa's for Vulkan, or unset {RENDERER_VARIABLE}"
                ))
            })?),
            other => {
                return Err(Error::unknown("renderer", other, ["auto", "gpu", "cpu", "none"])
                    .at(RENDERER_VARIABLE));
            }
        };
        Ok(Self {
            name: gpu.as_ref().map_or("CPU preview".into(), |it| {
                it.name.clone() + if it.is_software { " (software)" } else { "" }
            }),
            is_software: gpu.as_ref().is_none_or(|it| it.is_software),
            gpu: gpu.map(Mutex::new),
            bvh_cache: Mutex::default(),
        })
    }

    pub fn draw(&self, content: RenderScene, shot: Shot, assets: &mut RenderAssets) -> Canvas {
        let frame = Frame::new(content, shot, assets);
        let drawn = self
            .gpu
            .as_ref()
            .map(|gpu| gpu.lock().unwrap_or_else(PoisonError::into_inner).draw(&frame));
        let warning = |why| format!("{} failed, so the CPU preview drew this: {why}", self.name);
        let pixels =
            drawn.and_then(|it| it.map_err(|why| assets.warnings.insert(warning(why))).ok());
        let pixels = pixels.unwrap_or_else(|| {
            // Do not hold the lock while drawing: a waiting pool thread may start another picture
            // and deadlock.
            let kept = || self.bvh_cache.lock().unwrap_or_else(PoisonError::into_inner);
            let mut bvh_cache = std::mem::take(&mut *kept());
            let pixels = preview::draw(&frame, &mut bvh_cache);
            *kept() = bvh_cache;
            pixels
        });
        Canvas::of(shot.size, pixels)
    }
}
