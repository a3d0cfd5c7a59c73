//! The boxes that the sun's shadow maps cover, finest nearest the eye.

use glam::{Mat4, Quat, Vec3};
use playcrew_scene::Bounds;

use crate::frame::Frame;

/// Where each ends, as a share of the distance that has shadows.
const ENDS: [f32; 3] = [0.1, 0.33, 1.0];
const DEFAULT_SHADOW_DISTANCE: f32 = 150.0;

#[derive(Clone, Copy)]
pub struct Cascade {
    pub to_clip: Mat4,
    /// In metres.
    pub texel: f32,
}

/// Empty when nothing casts a shadow. `side` is a map's, in texels.
pub fn fit(frame: &Frame, side: u32) -> Vec<Cascade> {
    let lamp = frame.lights.first().filter(|it| it.casts_shadow != 0);
    let Some((lamp, all)) = lamp.zip(frame.draws.iter().map(|it| it.bounds).reduce(Bounds::union))
    else {
        return Vec::new();
    };
    let (view, size) = (frame.shot.view, frame.shot.size.as_vec2());
    let depths = all.corners().map(|it| it.dot(view.forward()));
    let nearest = depths.into_iter().fold(f32::MAX, f32::min).max(view.near);
    let limit = match frame.environment.shadow_distance {
        0.0 => 3.0 * nearest + DEFAULT_SHADOW_DISTANCE,
        given => given,
    };
    let furthest = depths.into_iter().fold(nearest, f32::max).min(limit);
    let into_light = Quat::from_rotation_arc(lamp.back, Vec3::Z);
    let lit = all.transformed(&glam::Affine3A::from_quat(into_light));
    let whole = lit.size().truncate().max_element() / 2.0;

    let (mut cascades, mut start) = (Vec::new(), nearest);
    for end in ENDS.map(|share| nearest + (furthest - nearest) * share) {
        let own = (view.half_height(end) * size.length() / size.y).hypot((end - start) / 2.0);
        let is_whole = own * 1.5 >= whole;
        let (centre, radius) = if is_whole {
            (lit.centre(), whole)
        } else {
            (into_light * view.forward() * (start + end) / 2.0, own)
        };
        // Round the size to steps and the centre to whole texels, so that shadow edges do not
        // shimmer as the eye moves.
        let radius = 1.2f32.powf((radius.max(0.1) * 1.04).log(1.2).ceil());
        let (texel, eye) = (2.0 * radius / side as f32, into_light * view.eye);
        let centre = ((centre + eye) / texel).round() * texel - eye;
        let projection = glam::camera::rh::proj::directx::orthographic(
            centre.x - radius,
            centre.x + radius,
            centre.y - radius,
            centre.y + radius,
            1.0 - lit.min.z,
            -1.0 - lit.max.z,
        );
        cascades.push(Cascade { to_clip: projection * Mat4::from_quat(into_light), texel });
        start = end;
        if is_whole {
            break;
        }
    }
    cascades
}
