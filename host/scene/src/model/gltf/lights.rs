//! glTF's lights and cameras, as ours.

use glam::Vec3;
use serde::Deserialize;
use serde_json::Value as Json;

use super::document::{Document, Node, index, number};
use crate::Color;
use crate::components::{Camera, Light, LightKind};

/// Most exporters write their engine's own units, which are near 1, and not photometric ones.
const MIN_PHOTOMETRIC_INTENSITY: f32 = 100.0;
const LUMENS_PER_WATT: f32 = 683.0;
const EXTENSION: &str = "KHR_lights_punctual";

/// Blender's exporter has written photometric units since version 3.4.
fn is_photometric(generator: &str) -> bool {
    let version = generator.strip_prefix("Khronos glTF Blender I/O v").unwrap_or_default();
    Vec::<u32>::from_iter(version.split('.').map_while(|it| it.parse().ok())) >= vec![3, 4]
}

pub fn light(document: &Document, node: &Node) -> Option<Light> {
    let it = document.extensions[EXTENSION]["lights"]
        .get(index(&node.extensions[EXTENSION]["light"])?)?;
    let mut intensity = number(&it["intensity"]).unwrap_or(1.0);
    if intensity >= MIN_PHOTOMETRIC_INTENSITY || is_photometric(&document.asset.generator) {
        intensity /= LUMENS_PER_WATT * std::f32::consts::PI;
    }
    let light = Light {
        color: Color::from_linear(Vec3::deserialize(&it["color"]).unwrap_or(Vec3::ONE).extend(1.0)),
        intensity,
        range: number(&it["range"]).unwrap_or(10.0 * intensity.max(1.0).sqrt()),
        ..Light::default()
    };
    let degrees = |name: &str| number(&it["spot"][name]).map(f32::to_degrees);
    Some(match it["type"].as_str()? {
        "directional" => {
            Light { kind: LightKind::Directional, intensity: intensity.min(2.0), ..light }
        }
        "spot" => Light {
            kind: LightKind::Spot,
            spot_angle: degrees("outerConeAngle").unwrap_or(45.0),
            inner_angle: degrees("innerConeAngle").unwrap_or(0.0),
            ..light
        },
        _ => light,
    })
}

pub fn camera(document: &Document, node: &Node) -> Option<Camera> {
    let it: &Json = document.cameras.get(node.camera?)?;
    Some(match it["type"].as_str()? {
        "perspective" => {
            Camera { fov: number(&it["perspective"]["yfov"])?.to_degrees(), ..Camera::default() }
        }
        _ => Camera {
            orthographic: true,
            ortho_size: number(&it["orthographic"]["ymag"])?,
            ..Camera::default()
        },
    })
}
