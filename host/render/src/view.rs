//! Where a picture is taken from.

use glam::{Mat4, Quat, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use playcrew_scene::components::{Camera, rotation_of};
use playcrew_scene::{Bounds, Entity, Scene};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// The vertical angle, in degrees.
    Perspective(f32),
    /// Half the height, in metres.
    Orthographic(f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: Vec3,
    pub rotation: Quat,
    pub lens: Lens,
    pub near: f32,
    pub far: f32,
    /// The mesh layers that it shows.
    pub mask: u32,
    /// Fog begins this far away.
    pub fog_start: f32,
}

impl View {
    pub const FOV: f32 = 50.0;

    pub fn looking(eye: Vec3, target: Vec3) -> Self {
        Self { eye, ..Orbit::between(eye, target).view() }
    }

    /// An entity with no camera component looks along its -Z.
    pub fn of(scene: &Scene, entity: &Entity) -> Self {
        let plain = Camera::default();
        let it = entity.components.camera.as_deref().unwrap_or(&plain);
        let near = it.near_plane.max(1e-3);
        Self {
            eye: scene.world_position(entity.id),
            rotation: scene.world_rotation(entity.id).normalize(),
            lens: match it.orthographic {
                true => Lens::Orthographic(it.ortho_size.abs().max(1e-3)),
                false => Lens::Perspective(it.fov),
            },
            near,
            far: it.far_plane.max(2.0 * near),
            mask: it.cull_mask as u32,
            fog_start: 0.0,
        }
    }

    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// Half the picture's height, in metres, at this distance ahead.
    pub(crate) fn half_height(&self, depth: f32) -> f32 {
        match self.lens {
            Lens::Perspective(fov) => depth * (fov.to_radians() / 2.0).tan(),
            Lens::Orthographic(half) => half,
        }
    }

    /// From world axes, with the eye as the origin, to clip space. Depth is 1 at the near plane
    /// and 0 at the far one, which is where floats have their precision.
    pub(crate) fn to_clip(self, size: UVec2) -> Mat4 {
        use glam::camera::rh::proj::directx::{orthographic, perspective};
        let aspect = size.x as f32 / size.y as f32;
        let projection = match self.lens {
            Lens::Perspective(fov) => perspective(fov.to_radians(), aspect, self.far, self.near),
            Lens::Orthographic(half) => {
                orthographic(-half * aspect, half * aspect, -half, half, self.far, self.near)
            }
        };
        projection * Mat4::from_quat(self.rotation.inverse())
    }

    /// The origin and direction of the ray through a point, in pixels from the top left.
    pub fn ray(&self, pixel: Vec2, size: UVec2) -> (Vec3, Vec3) {
        let aside = (2.0 * pixel - size.as_vec2()) / size.y as f32 * Vec2::new(1.0, -1.0);
        let aside = self.rotation * (aside * self.half_height(1.0)).extend(0.0);
        match self.lens {
            Lens::Perspective(_) => (self.eye, (self.forward() + aside).normalize()),
            Lens::Orthographic(_) => (self.eye + aside, self.forward()),
        }
    }

    /// Turns lines into pixels, without what lies behind the near plane.
    pub fn projector(&self, size: UVec2) -> impl Fn([Vec3; 2]) -> Option<[Vec2; 2]> + use<> {
        let (matrix, eye) = (self.to_clip(size), self.eye);
        move |ends| {
            let [a, b] = ends.map(|end| matrix * (end - eye).extend(1.0));
            let (ahead_a, ahead_b) = (a.w - a.z, b.w - b.z);
            let crossing = a.lerp(b, ahead_a / (ahead_a - ahead_b));
            let pixel = |it: Vec4| (it.xy() / it.w * Vec2::new(0.5, -0.5) + 0.5) * size.as_vec2();
            let ends = [(a, ahead_a), (b, ahead_b)]
                .map(|(end, ahead)| pixel(if ahead < 0.0 { crossing } else { end }));
            (ahead_a.max(ahead_b) >= 0.0 && ends.iter().all(|it| it.is_finite())).then_some(ends)
        }
    }
}

/// Whether some of a box may lie in the space that a matrix clips to.
pub(crate) fn may_be_visible(to_clip: &Mat4, bounds: &Bounds) -> bool {
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| to_clip.row(row));
    let (centre, half) = (bounds.centre().extend(1.0), bounds.size() / 2.0);
    [w + x, w - x, w + y, w - y, z, w - z]
        .iter()
        .all(|plane| plane.dot(centre) + plane.xyz().abs().dot(half) >= 0.0)
}

/// The editor's camera, which turns round its target. Angles are in degrees.
#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    pub target: Vec3,
    /// Zero puts the eye on the target's +Z side, and 90 on its +X side.
    pub yaw: f32,
    /// Positive looks down from above.
    pub pitch: f32,
    pub distance: f32,
    /// Fog begins this far away, so that a large level can be framed and still be seen.
    pub fog_start: f32,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { target: Vec3::ZERO, yaw: -25.0, pitch: 35.0, distance: 12.0, fog_start: 0.0 }
    }
}

impl Orbit {
    pub fn between(eye: Vec3, target: Vec3) -> Self {
        let back = eye - target;
        Self {
            target,
            yaw: back.x.atan2(back.z).to_degrees(),
            pitch: back.y.atan2(back.x.hypot(back.z)).to_degrees(),
            distance: back.length(),
            fog_start: 0.0,
        }
    }

    fn rotation(&self) -> Quat {
        rotation_of(Vec3::new(-self.pitch, self.yaw, 0.0))
    }

    /// Keeps the direction, and moves just far enough away to show all the points. There must be at
    /// least one.
    pub fn framing(self, points: &[Vec3], size: UVec2) -> Self {
        let slope = (View::FOV.to_radians() / 2.0).tan() / 1.08;
        let slopes = Vec2::new(slope * size.x as f32 / size.y as f32, slope);
        let own = points.iter().map(|it| self.rotation().inverse() * *it);
        let depths =
            Bounds::of_points(own.clone()).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE));
        // Where the picture's four sides, pushed in until they touch, cross the plane z = 0.
        let side = |direction: f32| {
            own.clone()
                .fold(Vec2::MIN, |most, it| most.max(it.truncate() * direction + slopes * it.z))
        };
        let (high, low) = (side(1.0), side(-1.0));
        let back = ((high + low) / (2.0 * slopes)).max_element().max(depths.max.z + 0.5);
        Self {
            target: self.rotation() * ((high - low) / 2.0).extend(depths.centre().z),
            distance: back - depths.centre().z,
            fog_start: back - depths.max.z,
            ..self
        }
    }

    /// As [`framing`](Self::framing), with no perspective.
    pub fn flat_view(self, points: &[Vec3], size: UVec2) -> View {
        let own = Bounds::of_points(points.iter().map(|it| self.rotation().inverse() * *it));
        let own = own.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE));
        let half = (own.size().x * size.y as f32 / size.x as f32).max(own.size().y).max(0.5) / 2.0;
        let orbit = Self {
            target: self.rotation() * own.centre(),
            distance: own.size().z / 2.0 + 2.0,
            ..self
        };
        // Turn the fog off, since it would only hide a floor plan.
        View { lens: Lens::Orthographic(half * 1.08), fog_start: f32::MAX, ..orbit.view() }
    }

    pub fn view(&self) -> View {
        View {
            eye: self.target + self.rotation() * Vec3::Z * self.distance,
            rotation: self.rotation(),
            lens: Lens::Perspective(View::FOV),
            near: 0.05,
            far: 20_000f32.max(4.0 * self.distance),
            mask: u32::MAX,
            fog_start: self.fog_start,
        }
    }
}
