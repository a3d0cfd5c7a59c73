//! The one renderer of a process: the graphics adapter if there is one, else the CPU preview.

use std::sync::{Mutex, OnceLock, PoisonError};

use playcrew_project::{Code, Error, Result};

use crate::frame::Frame;
use crate::gpu::Gpu;
use crate::rays::Pieces;
use crate::{Canvas, RenderAssets, RenderScene, Shot, preview};

const SETTING: &str = "PLAYCREW_RENDERER";

pub struct Renderer {
    pub name: String,
    /// Its speed says nothing of a player's machine.
    pub is_software: bool,
    gpu: Option<Mutex<Gpu>>,
    pieces: Mutex<Pieces>,
}

impl Renderer {
    /// Whether the user wants no pictures but those that are asked for by name.
    pub fn is_off() -> bool {
        std::env::var(SETTING).is_ok_and(|it| it == "none")
    }

    pub fn shared() -> Result<&'static Self> {
        static SHARED: OnceLock<Result<Renderer>> = OnceLock::new();
        SHARED.get_or_init(Self::open).as_ref().map_err(Clone::clone)
    }

    fn open() -> Result<Self> {
        let gpu = match std::env::var(SETTING).unwrap_or_default().as_str() {
            "" | "auto" => Gpu::open().ok(),
            "cpu" | "none" => None,
            "gpu" => Some(Gpu::open().map_err(|why| {
                Code::NotFound.error(format!("there is no graphics adapter: {why}")).hint(format!(
                    "install a driver, such as Mesa's for Vulkan, or unset {SETTING}"
                ))
            })?),
            other => {
                return Err(
                    Error::unknown("renderer", other, ["auto", "gpu", "cpu", "none"]).at(SETTING)
                );
            }
        };
        Ok(Self {
            name: gpu.as_ref().map_or("CPU preview".into(), |it| {
                it.name.clone() + if it.is_software { " (software)" } else { "" }
            }),
            is_software: gpu.as_ref().is_none_or(|it| it.is_software),
            gpu: gpu.map(Mutex::new),
            pieces: Mutex::default(),
        })
    }

    pub fn draw(&self, set: RenderScene, shot: Shot, assets: &mut RenderAssets) -> Canvas {
        let frame = Frame::new(set, shot, assets);
        let drawn = self
            .gpu
            .as_ref()
            .map(|gpu| gpu.lock().unwrap_or_else(PoisonError::into_inner).draw(&frame));
        let warning = |why| format!("{} failed, so the CPU preview drew this: {why}", self.name);
        let pixels =
            drawn.and_then(|it| it.map_err(|why| assets.warnings.insert(warning(why))).ok());
        let pixels = pixels.unwrap_or_else(|| {
            // Not held while drawing: a waiting thread of the pool may take up another picture.
            let kept = || self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
            let mut pieces = std::mem::take(&mut *kept());
            let pixels = preview::draw(&frame, &mut pieces);
            *kept() = pieces;
            pixels
        });
        Canvas::of(shot.size, pixels)
    }
}
