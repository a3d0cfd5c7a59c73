//! An image with mipmaps.

use glam::{Vec2, Vec4};
use image::{DynamicImage, RgbaImage, imageops};
use playcrew_scene::Color;

/// Larger ones are scaled down, since no picture that we take would show the difference.
const MAX_SIDE: u32 = 2048;

pub struct Texture {
    /// Each half the size of the one before.
    pub levels: Vec<RgbaImage>,
}

impl Texture {
    pub fn new(image: DynamicImage) -> Self {
        let halved = |it: &RgbaImage| {
            let [width, height] = [it.width(), it.height()].map(|side| (side / 2).max(1));
            (it.len() > 4).then(|| imageops::thumbnail(it, width, height))
        };
        let levels = std::iter::successors(Some(image.into_rgba8()), halved);
        Self { levels: levels.filter(|it| it.width().max(it.height()) <= MAX_SIDE).collect() }
    }

    /// Samples without sRGB decoding. `footprint` is the fraction of the texture's width that one
    /// pixel covers.
    pub fn data(&self, uv: Vec2, footprint: f32) -> Vec4 {
        let level = (footprint * self.levels[0].width() as f32).log2().round() as usize;
        let image = &self.levels[level.min(self.levels.len() - 1)];
        let (width, height) = (i64::from(image.width()), i64::from(image.height()));
        bilinear(uv.fract_gl() * Vec2::new(width as f32, height as f32), |x, y| {
            let texel = image.get_pixel(x.rem_euclid(width) as u32, y.rem_euclid(height) as u32);
            Vec4::from(texel.0.map(f32::from)) / 255.0
        })
    }

    pub fn color(&self, uv: Vec2, footprint: f32) -> Vec4 {
        let stored = self.data(uv, footprint);
        Color(stored.into()).linear().extend(stored.w)
    }
}

/// `at` is in texels.
pub fn bilinear(at: Vec2, texel: impl Fn(i64, i64) -> Vec4) -> Vec4 {
    let (corner, share) = ((at - 0.5).floor(), (at - 0.5).fract_gl());
    let (x, y) = (corner.x as i64, corner.y as i64);
    let row = |y| texel(x, y).lerp(texel(x + 1, y), share.x);
    row(y).lerp(row(y + 1), share.y)
}
