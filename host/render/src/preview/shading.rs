//! Computes the light along a ray. `gpu/scene.wgsl` does the same, and a test compares the two.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use crate::frame::{Draw, Frame, LightData, SurfaceParams};
use crate::rays::{Hit, Tracer};

/// How many transparent surfaces a ray looks through.
const MAX_TRANSPARENT_LAYERS: usize = 8;

pub struct Shader<'a> {
    frame: &'a Frame,
    tracer: Tracer,
    fog: Vec3,
    disc: Vec3,
    sun: Vec3,
}

struct SurfacePoint {
    point: Vec3,
    face: Vec3,
    normal: Vec3,
    to_eye: Vec3,
    diffuse: Vec3,
    specular_color: Vec3,
    roughness: f32,
}

fn smoothstep(low: f32, high: f32, at: f32) -> f32 {
    let share = ((at - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

impl<'a> Shader<'a> {
    pub fn new(frame: &'a Frame, tracer: Tracer) -> Self {
        let environment = &frame.environment;
        Self {
            frame,
            tracer,
            fog: environment.fog_color.linear(),
            disc: frame.disc(),
            sun: environment.toward_sun(),
        }
    }

    pub fn pixel(&self, pixel: Vec2) -> Vec3 {
        let view = crate::View { eye: Vec3::ZERO, ..self.frame.shot.view };
        let (origin, direction) = view.ray(pixel, self.frame.shot.size);
        let slant = direction.dot(view.forward());
        let (mut light, mut clear, mut travelled) = (Vec3::ZERO, 1.0, view.near / slant);
        for _ in 0..MAX_TRANSPARENT_LAYERS {
            let start = origin + direction * travelled;
            let is_drawn = |hit: &Hit| {
                (hit.is_front || self.draw(hit).is_double_sided)
                    && !self.is_cut_out(hit, start + direction * hit.distance)
            };
            let Some(hit) =
                self.tracer.cast(start, direction, view.far / slant - travelled, is_drawn)
            else {
                break;
            };
            travelled += hit.distance;
            let pixel_width = 2.0 * view.half_height(travelled) / self.frame.shot.size.y as f32;
            let seen = self.shade(&hit, origin + direction * travelled, -direction, pixel_width);
            light += seen.truncate() * seen.w * clear;
            clear *= 1.0 - seen.w;
            if clear < 0.004 {
                return light;
            }
            travelled += 1e-4 * (1.0 + travelled * 0.1);
        }
        light
            + clear
                * (self.frame.sky.toward(direction)
                    + self.disc * smoothstep(0.9996, 0.9998, direction.dot(self.sun)))
    }

    fn draw(&self, hit: &Hit) -> &Draw {
        &self.frame.draws[hit.item]
    }

    /// The texture coordinates, and how far they run in a metre.
    fn mapping(&self, hit: &Hit, point: Vec3) -> (Vec2, f32) {
        let Draw { geometry, matrix, params, .. } = self.draw(hit);
        if params.bits & SurfaceParams::TRIPLANAR != 0 {
            let at = point + self.frame.shot.view.eye;
            let flat =
                [at.zy(), at.xz(), at.xy()][self.tracer.face_normal(hit).abs().max_position()];
            return (flat * Vec2::new(1.0, -1.0) * params.tiling, params.tiling.max_element());
        }
        let [a, b, c] =
            hit.triangle.map(|index| geometry.attributes[index as usize].uv * params.tiling);
        let [p, q, r] =
            hit.triangle.map(|index| matrix.transform_vector3(geometry.vertices[index as usize]));
        let density = ((b - a).perp_dot(c - a).abs() / (q - p).cross(r - p).length()).sqrt();
        (a * hit.weights.x + b * hit.weights.y + c * hit.weights.z, density)
    }

    fn is_cut_out(&self, hit: &Hit, point: Vec3) -> bool {
        let Draw { params, maps, .. } = self.draw(hit);
        let alpha =
            || maps[0].as_ref().map_or(1.0, |it| it.data(self.mapping(hit, point).0, 0.0).w);
        params.cutoff > 0.0 && params.color.w * alpha() < params.cutoff
    }

    fn shade(&self, hit: &Hit, point: Vec3, to_eye: Vec3, pixel_width: f32) -> Vec4 {
        let draw @ Draw { geometry, params, maps, .. } = self.draw(hit);
        let [a, b, c] = hit.triangle.map(|index| geometry.attributes[index as usize]);
        let blend = |all: [Vec3; 3]| glam::Mat3::from_cols(all[0], all[1], all[2]) * hit.weights;
        let face = self.tracer.face_normal(hit);
        let smooth = self.tracer.normal(hit.item, blend([a.normal, b.normal, c.normal]));
        let normal = (smooth * if hit.is_front { 1.0 } else { -1.0 }).normalize_or(face);

        let (uv, density) = if maps.iter().any(Option::is_some) {
            self.mapping(hit, point)
        } else {
            (Vec2::ZERO, 0.0)
        };
        let footprint = density * pixel_width / face.dot(to_eye).max(0.05).sqrt();
        let [paint, glow] = [&maps[0], &maps[3]]
            .map(|map| map.as_ref().map_or(Vec4::ONE, |it| it.color(uv, footprint)));
        let orm = maps[2].as_ref().map_or(Vec4::ONE, |it| it.data(uv, footprint));
        let color = (params.color * paint).truncate() * blend([a.color, b.color, c.color]);
        let metallic = params.metallic * orm.z;
        let surface = SurfacePoint {
            point,
            face,
            normal,
            to_eye,
            diffuse: color * (1.0 - metallic),
            specular_color: Vec3::splat(0.04).lerp(color, metallic),
            roughness: (params.roughness * orm.y).max(0.04),
        };
        let lit = if params.bits & SurfaceParams::UNLIT != 0 {
            color
        } else {
            let lights = self.frame.lights.iter().filter(|it| it.mask & params.bits != 0);
            let rim = color * params.rim * (1.0 - normal.dot(to_eye).max(0.0)).powi(3);
            self.sky_light(&surface) * (1.0 + (orm.x - 1.0) * params.occlusion_strength)
                + lights.map(|lamp| self.direct_light(&surface, lamp, params)).sum::<Vec3>()
                + rim
        };
        let height = (point.y + self.frame.shot.view.eye.y).max(0.0);
        let density = self.frame.environment.fog_density
            * (-self.frame.environment.fog_height * height).exp();
        let seen = lit.max(Vec3::ZERO) + params.emissive * glow.truncate();
        self.fog
            .lerp(
                seen,
                (-density * (point.length() - self.frame.shot.view.fog_start).max(0.0)).exp(),
            )
            .extend(if draw.is_blended() { params.color.w * paint.w } else { 1.0 })
    }

    fn sky_light(&self, it: &SurfacePoint) -> Vec3 {
        let (sky, bounced) = (&self.frame.sky, (-it.to_eye).reflect(it.normal));
        let blur = (it.roughness * 2.0).min(1.0);
        let sharp = if blur < 1.0 { sky.toward(bounced) } else { Vec3::ZERO };
        let grazing =
            (1.0 - it.normal.dot(it.to_eye).max(0.0)).powi(5) * (1.0 - it.roughness).powi(2);
        let reflected =
            sharp.lerp(sky.light_on(bounced), blur) * it.specular_color.lerp(Vec3::ONE, grazing);
        (it.diffuse * sky.light_on(it.normal) + reflected * self.frame.environment.reflections)
            * self.frame.ambient()
    }

    fn direct_light(&self, it: &SurfacePoint, lamp: &LightData, params: &SurfaceParams) -> Vec3 {
        let (mut direction, mut strength) = (lamp.back, 1.0);
        if lamp.range > 0.0 {
            let squared = lamp.position.distance_squared(it.point);
            direction = (lamp.position - it.point).normalize_or(Vec3::Y);
            strength = (1.0 - (squared / lamp.range.powi(2)).powi(2)).max(0.0).powi(2)
                / (squared + lamp.softening)
                * smoothstep(lamp.cone[0], lamp.cone[1], direction.dot(lamp.back));
        }
        let facing = it.normal.dot(direction);
        if facing * strength <= 0.0 || lamp.casts_shadow != 0 && self.is_shaded(it, direction) {
            return Vec3::ZERO;
        }
        let (half, width) = ((direction + it.to_eye).normalize_or(it.normal), it.roughness.powi(2));
        let spread = (width / (it.normal.dot(half).powi(2) * (width * width - 1.0) + 1.0)).powi(2);
        let seen = it.normal.dot(it.to_eye).max(1e-3);
        let masking = 0.5 / (2.0 * facing * seen * (1.0 - width) + (facing + seen) * width);
        let fresnel =
            it.specular_color.lerp(Vec3::ONE, (1.0 - half.dot(direction)).max(0.0).powi(5));
        let facing = if params.bits & SurfaceParams::TOON != 0 {
            (facing * 3.0).ceil() / 3.0
        } else {
            facing
        };
        (it.diffuse + fresnel * spread * masking * lamp.specular) * lamp.color * strength * facing
    }

    fn is_shaded(&self, it: &SurfacePoint, direction: Vec3) -> bool {
        // Start further from a smooth-shaded mesh, or its facets would show at the edge of the
        // shadow.
        let start = it.point
            + it.face * (2e-3 + 2e-5 * it.point.length() + 0.1 * it.normal.distance(it.face));
        let blocks = |hit: &Hit| {
            self.draw(hit).casts_shadow && !self.is_cut_out(hit, start + direction * hit.distance)
        };
        self.tracer.cast(start, direction, f32::MAX, blocks).is_some()
    }
}
