//! A scene's sky, sun, fog and grading.

use glam::Vec3;
use serde_json::Value as Json;

use crate::Color;
use crate::fields::{Fields, choice, component};

choice!(SkyMode { Gradient = "gradient", Atmosphere = "atmosphere", Hdri = "hdri" });
choice!(Tonemap { Aces = "aces", Agx = "agx", Neutral = "neutral", Filmic = "filmic", None = "none" });

component!(Environment {
    sky_mode "skyMode": SkyMode = SkyMode::Gradient,
    sky_top "skyTop": Color = Color([0.30, 0.48, 0.78, 1.0]),
    sky_horizon "skyHorizon": Color = Color([0.74, 0.80, 0.88, 1.0]),
    ground "ground": Color = Color([0.30, 0.31, 0.33, 1.0]),
    hdri "hdri": String = String::new(),
    hdri_rotation "hdriRotation": f32 = 0.0,
    hdri_intensity "hdriIntensity": f32 = 1.0; 0.0 to 1e3,
    sun_azimuth "sunAzimuth": f32 = 35.0,
    sun_elevation "sunElevation": f32 = 50.0; -90.0 to 90.0,
    sun_color "sunColor": Color = Color([1.0, 0.95, 0.86, 1.0]),
    sun_intensity "sunIntensity": f32 = 1.9; 0.0 to 1e3,
    shadow_distance "shadowDistance": f32 = 0.0; 0.0 to 1e5,
    shadow_softness "shadowSoftness": f32 = 1.0; 0.0 to 8.0,
    ambient "ambient": f32 = 0.3; 0.0 to 100.0,
    reflections "reflections": f32 = 1.0; 0.0 to 100.0,
    fog_color "fogColor": Color = Color([0.74, 0.80, 0.88, 1.0]),
    fog_density "fogDensity": f32 = 0.004; 0.0 to 100.0,
    fog_height "fogHeight": f32 = 0.0; 0.0 to 100.0,
    exposure "exposure": f32 = 1.0; 0.0 to 1e3,
    exposure_compensation "exposureCompensation": f32 = 0.0; -16.0 to 16.0,
    tonemap "tonemap": Tonemap = Tonemap::Aces,
    saturation "saturation": f32 = 1.05; 0.0 to 10.0,
    contrast "contrast": f32 = 1.05; 0.0 to 10.0,
    vignette "vignette": f32 = 0.22; 0.0 to 1.0,
    bloom_intensity "bloomIntensity": f32 = 0.55; 0.0 to 100.0,
    bloom_threshold "bloomThreshold": f32 = 1.0; 0.0 to 1e3,
    show_grid "showGrid": bool = true,
});

impl Environment {
    /// An invalid value only gives a warning, since a level must stay playable whatever its looks.
    pub(crate) fn read(stored: &Json, warnings: &mut Vec<String>) -> Self {
        let mut environment = Self::default();
        for (name, value) in stored.as_object().into_iter().flatten() {
            let warning = if Self::FIELDS.contains(&name.as_str()) {
                match environment.assign(name, value) {
                    Ok(is_clamped) => is_clamped
                        .then(|| format!("`{name}` is out of range, and {value} was clamped")),
                    Err(error) => Some(format!("{}, so it has its default", error.message)),
                }
            } else {
                None
            };
            warnings.extend(warning.map(|text| format!("environment: {text}")));
        }
        environment
    }

    pub fn toward_sun(&self) -> Vec3 {
        let [around, up] = [self.sun_azimuth, self.sun_elevation]
            .map(|degrees| glam::Vec2::from_angle(degrees.to_radians()));
        Vec3::new(up.x * around.y, up.y, up.x * around.x)
    }
}
