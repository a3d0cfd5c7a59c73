//! The sky as a panorama, whichever mode made it, and the light that it sheds.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::DynamicImage;
use playcrew_scene::Environment;
use playcrew_scene::environment::SkyMode;

use crate::texture::bilinear;

const SIDES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
const MAX_RADIANCE: f32 = 1e4;
/// Makes up for tone mapping, so that the sky is about the color that was asked for.
const BACKDROP_GAIN: f32 = 1.5;

pub struct Sky {
    pub size: UVec2,
    /// Linear, with the top row at the zenith and the middle column toward -Z.
    pub texels: Vec<Vec3>,
    /// The mean light that falls on a surface facing +X, -X, +Y, -Y, +Z and -Z.
    pub light: [Vec3; 6],
    /// Whether to draw the sun's disc. A panorama already shows one.
    pub shows_sun: bool,
}

fn direction_at(uv: Vec2) -> Vec3 {
    let (around, down) = (Vec2::from_angle((uv.x - 0.5) * TAU), Vec2::from_angle(uv.y * PI));
    Vec3::new(down.y * around.y, down.x, -down.y * around.x)
}

fn grid(size: UVec2) -> impl Iterator<Item = Vec3> {
    let texels = (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)));
    texels.map(move |at| direction_at((at.as_vec2() + 0.5) / size.as_vec2()))
}

impl Sky {
    pub fn procedural(environment: &Environment) -> Self {
        let [mut top, mut horizon, mut ground] =
            [environment.sky_top, environment.sky_horizon, environment.ground]
                .map(|it| it.linear());
        let (sun, mut glow) = (environment.toward_sun(), Vec3::ZERO);
        if environment.sky_mode == SkyMode::Atmosphere {
            let (day, dusk) =
                ((sun.y * 4.0 + 0.6).clamp(0.01, 1.0), 1.0 - (sun.y.abs() * 3.0).min(1.0));
            top = Vec3::new(0.08, 0.22, 0.65) * day;
            horizon = Vec3::new(0.55, 0.68, 0.85).lerp(Vec3::new(0.9, 0.5, 0.3), dusk) * day;
            (glow, ground) =
                (Vec3::new(1.0, 0.8 - 0.4 * dusk, 0.6 - 0.5 * dusk) * day, ground * day);
        }
        let paint = |direction: Vec3, below: Vec3| match direction.y {
            up @ 0.0.. => {
                horizon.lerp(top, up.powf(0.45)) + glow * direction.dot(sun).max(0.0).powi(12)
            }
            down => horizon.lerp(below, (-down).sqrt()),
        };
        // The ground lights things from below, but a level that floats is shown against haze.
        let (size, haze) = (UVec2::new(64, 128), top.lerp(ground, 0.35));
        let lit =
            Self::new(size, grid(size).map(|direction| paint(direction, ground)).collect(), true);
        Self {
            texels: grid(size).map(|direction| paint(direction, haze) * BACKDROP_GAIN).collect(),
            ..lit
        }
    }

    pub fn from_panorama(image: DynamicImage, environment: &Environment) -> Self {
        let is_linear = matches!(image, DynamicImage::ImageRgb32F(_));
        let mut image = image.into_rgb32f();
        while image.width().max(image.height()) > 2048 {
            // Halve by sampling, since the library's filters clamp to 1 and would dim the sun.
            let [width, height] = [image.width(), image.height()].map(|side| side.div_ceil(2));
            image =
                image::Rgb32FImage::from_fn(width, height, |x, y| *image.get_pixel(2 * x, 2 * y));
        }
        let size = UVec2::from(image.dimensions());
        let shift = (environment.hdri_rotation / 360.0).rem_euclid(1.0) * size.x as f32;
        let texel = |(x, y, _)| {
            let rgb = Vec3::from(image.get_pixel((x + shift as u32) % size.x, y).0);
            let linear = if is_linear {
                rgb
            } else {
                playcrew_scene::Color(rgb.extend(1.0).into()).linear()
            };
            (linear * environment.hdri_intensity).min(Vec3::splat(MAX_RADIANCE))
        };
        Self::new(size, image.enumerate_pixels().map(texel).collect(), false)
    }

    fn new(size: UVec2, texels: Vec<Vec3>, shows_sun: bool) -> Self {
        let mut sums = [Vec4::ZERO; 6];
        for (direction, texel) in grid(size).zip(&texels) {
            let area = direction.x.hypot(direction.z);
            for (sum, side) in sums.iter_mut().zip(SIDES) {
                *sum += texel.extend(1.0) * area * direction.dot(side).max(0.0);
            }
        }
        // Desaturate to stand in for bounced light, or shadows would be as blue as the sky.
        let mean = |sum: Vec4| {
            sum.truncate().lerp(Vec3::splat(sum.truncate().element_sum() / 3.0), 0.6)
                / sum.w.max(1e-6)
        };
        Self { size, texels, light: sums.map(mean), shows_sun }
    }

    pub fn brightest_direction(&self) -> Vec3 {
        let all = grid(self.size).zip(self.texels.iter().map(|it| it.element_sum()));
        all.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Vec3::Y, |(direction, _)| direction)
    }

    pub fn toward(&self, direction: Vec3) -> Vec3 {
        let uv = Vec2::new(
            direction.x.atan2(-direction.z) / TAU + 0.5,
            direction.y.clamp(-1.0, 1.0).acos() / PI,
        );
        let (width, height) = (i64::from(self.size.x), i64::from(self.size.y));
        let texel = |x: i64, y: i64| {
            self.texels[(y.clamp(0, height - 1) * width + x.rem_euclid(width)) as usize].extend(0.0)
        };
        bilinear(uv * self.size.as_vec2(), texel).truncate()
    }

    pub fn light_on(&self, normal: Vec3) -> Vec3 {
        (0..3)
            .map(|axis| {
                self.light[2 * axis + usize::from(normal[axis] < 0.0)] * normal[axis].powi(2)
            })
            .sum()
    }
}
