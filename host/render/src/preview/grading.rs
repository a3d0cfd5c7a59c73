//! Converts HDR light to screen colors. `gpu/post.wgsl` does the same, and a test compares the two.

use glam::{Vec2, Vec3};
use playcrew_scene::Color;
use playcrew_scene::environment::Tonemap;

use crate::frame::Frame;

const LUMA: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

fn tonemap(kind: Tonemap, light: Vec3) -> Vec3 {
    match kind {
        Tonemap::Aces => {
            let x = light * 0.6;
            x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)
        }
        Tonemap::Agx => {
            let x = light.lerp(Vec3::splat(light.dot(LUMA)), 0.15).powf(1.25);
            x / (x + 0.5)
        }
        Tonemap::Neutral => {
            let peak = light.max_element().max(0.75);
            light * (1.0 - 0.0625 / (peak - 0.5)) / peak
        }
        Tonemap::Filmic => 1.0 - (-1.2 * light).exp(),
        Tonemap::None => light,
    }
}

/// `place` goes from 0 to 1 across the picture.
pub fn grade(frame: &Frame, light: Vec3, place: Vec2) -> Vec3 {
    let it = &frame.environment;
    let shade = 1.0 - it.vignette * 2.0 * (place - 0.5).length_squared();
    let mapped =
        tonemap(it.tonemap, light.max(Vec3::ZERO) * frame.exposure() * shade).min(Vec3::ONE);
    let encoded = Vec3::from_slice(&Color::from_linear(mapped.extend(1.0)).0);
    let saturated = Vec3::splat(encoded.dot(LUMA)).lerp(encoded, it.saturation);
    ((saturated - 0.5) * it.contrast + 0.5).clamp(Vec3::ZERO, Vec3::ONE)
}
