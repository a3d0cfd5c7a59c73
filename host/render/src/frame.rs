//! Everything that one picture shows, prepared once for both renderers. Positions are relative to
//! the eye, so that a level far from the origin keeps its precision.

use std::sync::{Arc, LazyLock};

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, UVec2, Vec3, Vec4};
use playcrew_scene::components::{Attenuation, Light, LightKind, Mesh, Shading};
use playcrew_scene::{
    Attributes, Bounds, Color, Entity, EntityId, Environment, Geometry, Material, Models, Scene,
};

use crate::sky::Sky;
use crate::texture::Texture;
use crate::view::may_be_visible;
use crate::{RenderAssets, View};

/// If there are more lights, only the nearest are used.
pub(crate) const MAX_LIGHTS: usize = 64;

/// A scene with its models.
#[derive(Clone, Copy)]
pub struct RenderScene<'a> {
    pub scene: &'a Scene,
    pub models: &'a Models,
}

#[derive(Clone, Copy)]
pub struct Shot {
    pub view: View,
    pub size: UVec2,
    pub is_antialiased: bool,
    /// Draws the editor's grid, if the environment allows it.
    pub has_grid: bool,
    /// Gives everything one plain material, to show its form.
    pub is_clay: bool,
}

impl Shot {
    pub fn new(view: View, size: UVec2) -> Self {
        Self { view, size, is_antialiased: true, has_grid: false, is_clay: false }
    }
}

/// A visible mesh that has a size.
pub(crate) struct PlacedMesh<'a> {
    pub entity: &'a Entity,
    pub mesh: &'a Mesh,
    pub geometry: &'a Arc<Geometry>,
    pub matrix: Affine3A,
}

impl PlacedMesh<'_> {
    pub fn bounds(&self) -> Bounds {
        self.geometry.bounds.transformed(&self.matrix)
    }

    pub fn is_in(&self, view: &View) -> bool {
        self.mesh.layers as u32 & view.mask != 0
    }
}

/// A matrix that flattens a mesh has no inverse, so the flat axis is given a tiny length.
fn invertible(mut matrix: Affine3A) -> Option<Affine3A> {
    let axes = &mut matrix.matrix3;
    for flat in (0..3).filter(|axis| axes.col(*axis).length() < 1e-9).collect::<Vec<_>>() {
        let across = axes.col((flat + 1) % 3).cross(axes.col((flat + 2) % 3));
        *axes.col_mut(flat) = across.try_normalize()? * 1e-4;
    }
    (matrix.is_finite() && matrix.matrix3.determinant().is_normal()).then_some(matrix)
}

impl<'a> RenderScene<'a> {
    pub(crate) fn placed(self) -> impl Iterator<Item = PlacedMesh<'a>> {
        self.scene.active().filter_map(move |entity| {
            let mesh = entity.components.mesh.as_deref().filter(|it| it.visible)?;
            let matrix = invertible(self.scene.world_matrix(entity.id))?;
            Some(PlacedMesh { entity, mesh, geometry: self.models.geometry(&mesh.mesh), matrix })
        })
    }

    /// Points that a camera must frame to show an entity and its descendants, or the whole scene.
    /// The list is never empty.
    pub fn framing_points(self, focus: Option<EntityId>) -> Vec<Vec3> {
        let meshes: Vec<_> = self
            .placed()
            .filter(|it| focus.is_none_or(|id| self.scene.is_within(it.entity.id, id)))
            .collect();
        let is_small = meshes.iter().map(|it| it.geometry.vertices.len()).sum::<usize>() <= 200_000;
        let points = |it: &PlacedMesh| {
            let own = if is_small {
                it.geometry.vertices.clone()
            } else {
                it.geometry.bounds.corners().into()
            };
            Vec::from_iter(own.into_iter().map(|point| it.matrix.transform_point3(point)))
        };
        let centre = focus.map_or(Vec3::ZERO, |id| self.scene.world_position(id));
        if meshes.is_empty() {
            Bounds::around(centre, Vec3::ONE).corners().into()
        } else {
            meshes.iter().flat_map(points).collect()
        }
    }
}

/// A material's numbers, linear, as the shaders read them.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct SurfaceParams {
    pub color: Vec4,
    pub emissive: Vec3,
    pub cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_strength: f32,
    pub occlusion_strength: f32,
    pub tiling: glam::Vec2,
    pub rim: f32,
    /// The mesh's layers, and the flags above them.
    pub bits: u32,
}

impl SurfaceParams {
    pub const UNLIT: u32 = 1 << 20;
    pub const TOON: u32 = 1 << 21;
    pub const TRIPLANAR: u32 = 1 << 22;

    fn new(it: &Material, layers: u32) -> Self {
        let flags = [
            (it.unlit || it.shading == Shading::Unlit, Self::UNLIT),
            (it.shading == Shading::Toon, Self::TOON),
            (it.triplanar, Self::TRIPLANAR),
        ];
        Self {
            color: it.color.linear().extend(it.color.0[3].clamp(0.0, 1.0)),
            emissive: it.emissive.linear() * it.emissive.0[3].max(0.0),
            cutoff: it.alpha_cutoff,
            metallic: it.metallic.clamp(0.0, 1.0),
            roughness: if it.shading == Shading::Water {
                0.08
            } else {
                it.roughness.clamp(0.02, 1.0)
            },
            normal_strength: if it.normal_map.is_empty() { 0.0 } else { it.normal_strength },
            occlusion_strength: it.occlusion_strength,
            tiling: [it.tiling_u, it.tiling_v].into(),
            rim: it.rim,
            bits: flags.iter().filter(|(is_set, _)| *is_set).fold(layers, |all, (_, it)| all | it),
        }
    }
}

/// One part of one mesh.
pub(crate) struct Draw {
    pub geometry: Arc<Geometry>,
    pub part: usize,
    pub matrix: Affine3A,
    pub bounds: Bounds,
    pub params: SurfaceParams,
    /// Color, normal, ORM and emissive.
    pub maps: [Option<Arc<Texture>>; 4],
    pub is_double_sided: bool,
    pub casts_shadow: bool,
}

impl Draw {
    pub fn is_blended(&self) -> bool {
        self.params.color.w < 1.0
    }
}

/// A light, as the shaders read it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct LightData {
    pub position: Vec3,
    /// The range in metres, or zero for a directional light.
    pub range: f32,
    pub color: Vec3,
    pub specular: f32,
    /// The opposite of the direction in which it shines.
    pub back: Vec3,
    /// Added to the squared distance.
    pub softening: f32,
    /// The cosines of the angles at which a spot begins and is full.
    pub cone: [f32; 2],
    pub mask: u32,
    pub casts_shadow: u32,
}

/// White light of this many kelvin, by a fit to the black body's colors.
fn temperature_color(kelvin: f32) -> Vec3 {
    let glow = |kelvin: f32| {
        Vec3::new(0.61, 0.55, 0.46).map(|microns| 1.0 / (14_388.0 / (microns * kelvin)).exp_m1())
    };
    let color = glow(kelvin.clamp(1000.0, 40_000.0)) / glow(6500.0);
    if kelvin > 0.0 { color / color.max_element() } else { Vec3::ONE }
}

impl LightData {
    fn new(it: &Light, position: Vec3, back: Vec3) -> Self {
        let is_directional = it.kind == LightKind::Directional;
        let fade =
            ((it.fade_begin - position.length()) / it.fade_length.max(1e-3) + 1.0).clamp(0.0, 1.0);
        let strength = if it.distance_fade && !is_directional { fade } else { 1.0 };
        let inner = if it.inner_angle > 0.0 {
            it.inner_angle.min(0.99 * it.spot_angle)
        } else {
            0.8 * it.spot_angle
        };
        let [outer, inner] = [it.spot_angle, inner].map(|degrees| degrees.to_radians().cos());
        Self {
            position,
            range: if is_directional { 0.0 } else { it.range.max(1e-3) },
            color: it.color.linear()
                * temperature_color(it.temperature)
                * it.intensity
                * if it.negative { -strength } else { strength },
            specular: it.specular,
            back,
            softening: if it.attenuation == Attenuation::Smooth {
                1.0
            } else {
                it.size.powi(2).max(1e-4)
            },
            cone: if it.kind == LightKind::Spot {
                [outer, inner.max(outer + 1e-5)]
            } else {
                [-3.0, -2.0]
            },
            mask: it.cull_mask as u32,
            casts_shadow: (is_directional && it.cast_shadows).into(),
        }
    }
}

pub(crate) struct Frame {
    pub shot: Shot,
    pub environment: Arc<Environment>,
    pub sky: Arc<Sky>,
    pub draws: Vec<Draw>,
    /// Only the first light can cast shadows.
    pub lights: Vec<LightData>,
}

impl Frame {
    pub fn new(content: RenderScene, shot: Shot, assets: &mut RenderAssets) -> Self {
        let (view, environment) = (shot.view, content.scene.environment.clone());
        let from_eye = Affine3A::from_translation(-view.eye);
        let mut draws = Vec::new();
        let mut add = |geometry: &Arc<Geometry>, mesh: &Mesh, matrix: Affine3A, is_clay: bool| {
            for (part, own) in geometry.parts.iter().enumerate() {
                let mut material = assets.material(mesh, own);
                if is_clay {
                    material = Material {
                        double_sided: material.double_sided,
                        roughness: 0.9,
                        ..Material::default()
                    };
                }
                let maps = material.maps().map(|name| assets.texture(name, &geometry.images));
                let params = SurfaceParams::new(&material, mesh.layers as u32);
                draws.push(Draw {
                    geometry: geometry.clone(),
                    part,
                    matrix: from_eye * matrix,
                    bounds: geometry.bounds.transformed(&(from_eye * matrix)),
                    maps,
                    is_double_sided: material.double_sided,
                    casts_shadow: mesh.cast_shadows
                        && (params.color.w >= 1.0 || params.cutoff > 0.0),
                    params,
                });
            }
        };
        for PlacedMesh { mesh, geometry, mut matrix, .. } in
            content.placed().filter(|it| it.is_in(&view))
        {
            if mesh.billboard {
                let (scale, _, position) = matrix.to_scale_rotation_translation();
                matrix = Affine3A::from_scale_rotation_translation(scale, view.rotation, position);
            }
            add(geometry, mesh, matrix, shot.is_clay);
        }
        if shot.has_grid && environment.show_grid {
            let color = Color([0.25, 0.27, 0.3, 0.3]);
            add(
                &GRID,
                &Mesh { color, unlit: true, double_sided: true, ..Mesh::default() },
                Affine3A::IDENTITY,
                false,
            );
        }
        Self {
            lights: lights(content.scene, &shot),
            sky: assets.sky(&environment),
            environment,
            shot,
            draws,
        }
    }

    /// Ambient light has no factor of 1/π, like the lamps'.
    pub fn ambient(&self) -> f32 {
        self.environment.ambient * std::f32::consts::PI
    }

    pub fn exposure(&self) -> f32 {
        self.environment.exposure * self.environment.exposure_compensation.exp2()
    }

    /// The color of the sun's disc.
    pub fn disc(&self) -> Vec3 {
        let it = &self.environment;
        it.sun_color.linear() * it.sun_intensity * if self.sky.shows_sun { 8.0 } else { 0.0 }
    }
}

fn lights(scene: &Scene, Shot { view, size, .. }: &Shot) -> Vec<LightData> {
    let environment = &scene.environment;
    let sun = Light {
        kind: LightKind::Directional,
        color: environment.sun_color,
        // The sun fades out over the 2 degrees below the horizon.
        intensity: environment.sun_intensity
            * (environment.sun_elevation / 2.0 + 1.0).clamp(0.0, 1.0),
        ..Light::default()
    };
    let own = scene.active().filter_map(|it| {
        let (light, from) = (it.components.light.as_ref()?, View::of(scene, it));
        Some(LightData::new(light, from.eye - view.eye, -from.forward()))
    });
    let to_clip = view.to_clip(*size);
    let is_visible = |it: &LightData| {
        let reach = Bounds::around(it.position, Vec3::splat(it.range));
        it.color != Vec3::ZERO && (it.range == 0.0 || may_be_visible(&to_clip, &reach))
    };
    let mut lights: Vec<_> = own
        .chain([LightData::new(&sun, Vec3::ZERO, environment.toward_sun())])
        .filter(is_visible)
        .collect();
    let rank = |it: &LightData| match it.range {
        0.0 => -it.color.element_sum() * it.casts_shadow as f32,
        _ => 1.0 + it.position.length(),
    };
    lights.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    lights.truncate(MAX_LIGHTS);
    lights.iter_mut().skip(1).for_each(|it| it.casts_shadow = 0);
    lights
}

/// Lines a metre apart, just above the ground plane.
static GRID: LazyLock<Arc<Geometry>> = LazyLock::new(|| {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for (line, [along, across]) in
        (-20..=20).flat_map(|line| [(line, [Vec3::X, Vec3::Z]), (line, [Vec3::Z, Vec3::X])])
    {
        let (first, half) = (vertices.len() as u32, if line % 5 == 0 { 0.03 } else { 0.012 });
        let corner = |(a, b): (f32, f32)| {
            along * 20.0 * a + across * (line as f32 + half * b) + Vec3::Y * 0.005
        };
        vertices.extend(
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
                .map(|it| (corner(it), Attributes::default())),
        );
        triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    Arc::new(Geometry::new(vertices, triangles))
});
