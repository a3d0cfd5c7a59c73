//! The level from above, with -Z up: one map for each of its floors.

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use playcrew_game::LevelRules;
use playcrew_render::Canvas;
use playcrew_results::Floors;
use playcrew_scene::{Entity, EntityId};
use serde::Serialize;

const MARGIN_METRES: f32 = 2.0;
pub const BACKGROUND: Vec3 = Vec3::new(16.0, 18.0, 24.0);
pub const GEOMETRY: Vec3 = Vec3::new(128.0, 133.0, 142.0);
pub const HAZARD: Vec3 = Vec3::new(225.0, 60.0, 55.0);
pub const GOAL: Vec3 = Vec3::new(60.0, 220.0, 110.0);

#[derive(Clone, Debug, Default, Serialize)]
pub struct LevelMap {
    /// The map's width and height, in pixels.
    pub side: usize,
    pub centre: Vec2,
    pub pixels_per_metre: f32,
    /// The heights that separate the floors.
    pub cuts: Vec<f32>,
    /// The vertical offset from a player's position to its feet.
    pub to_feet: f32,
}

impl LevelMap {
    pub fn new(rules: &LevelRules, floors: &Floors, side: usize) -> Self {
        let width = rules.bounds.size().xz().max_element() + 2.0 * MARGIN_METRES;
        let Floors { cuts, to_feet } = floors.clone();
        Self {
            side,
            centre: rules.bounds.centre().xz(),
            pixels_per_metre: side as f32 / width,
            cuts,
            to_feet,
        }
    }

    pub fn floors(&self) -> std::ops::RangeInclusive<usize> {
        0..=self.cuts.len()
    }

    pub fn floor_of(&self, position: Vec3) -> usize {
        self.cuts.partition_point(|cut| *cut < position.y + self.to_feet)
    }

    pub fn floor_name(&self, floor: usize) -> String {
        match (floor.checked_sub(1).map(|at| self.cuts[at]), self.cuts.get(floor)) {
            (None, None) => String::new(),
            (None, Some(top)) => format!("below y = {top:.1}"),
            (Some(bottom), None) => format!("above y = {bottom:.1}"),
            (Some(bottom), Some(top)) => format!("y = {bottom:.1} to {top:.1}"),
        }
    }

    pub fn pixel(&self, point: Vec3) -> Vec2 {
        (point.xz() - self.centre) * self.pixels_per_metre + self.side as f32 / 2.0
    }

    pub fn index(&self, pixel: Vec2) -> Option<usize> {
        (pixel.min_element() >= 0.0 && pixel.max_element() < self.side as f32)
            .then(|| pixel.y as usize * self.side + pixel.x as usize)
    }

    /// Calls `cover` with each pixel under a triangle, and the triangle's height there.
    fn fill(&self, corners: [Vec3; 3], mut cover: impl FnMut(usize, f32)) {
        let [a, b, c] = corners.map(|corner| self.pixel(corner));
        let area = (b - a).perp_dot(c - a);
        // The pixels whose centres are in its box. On a large level, most triangles have none.
        let low = (a.min(b).min(c) + 0.49).as_uvec2();
        let end = (a.max(b).max(c) + 0.51).as_uvec2().min(UVec2::splat(self.side as u32));
        if area.abs() <= 1e-3 || low.cmpge(end).any() {
            return;
        }
        // A long row is cut to where it crosses the edges.
        let row = |middle: f32| {
            let crossings = [[a, b], [b, c], [c, a]]
                .into_iter()
                .filter(|[p, q]| (p.y - middle) * (q.y - middle) <= 0.0 && p.y != q.y);
            let (left, right) = crossings
                .map(|[p, q]| p.x + (q.x - p.x) * (middle - p.y) / (q.y - p.y))
                .fold((f32::MAX, f32::MIN), |(left, right), x| (left.min(x), right.max(x)));
            low.x.max((left - 1.0) as u32)..end.x.min((right + 1.0) as u32)
        };
        for y in low.y..end.y {
            for x in if end.x - low.x > 4 { row(y as f32 + 0.5) } else { low.x..end.x } {
                let at = UVec2::new(x, y).as_vec2() + 0.5;
                let weights = Vec3::new(
                    (b - at).perp_dot(c - at),
                    (c - at).perp_dot(a - at),
                    (a - at).perp_dot(b - at),
                ) / area;
                if weights.is_finite() && weights.min_element() >= -1e-4 {
                    let height = weights.dot(Vec3::from_array(corners.map(|corner| corner.y)));
                    cover(y as usize * self.side + x as usize, height);
                }
            }
        }
    }

    /// For each pixel: the height of the top solid surface under `ceiling`, and whether a visible
    /// mesh covers it.
    fn heights(&self, rules: &LevelRules, ceiling: f32) -> (Vec<f32>, Vec<bool>) {
        let (LevelRules { player, goals, hazards, .. }, initial) = (rules, rules.initial());
        let is_scenery = |id: EntityId| {
            !initial.scene().lineage(id).any(|it| {
                Some(it.id) == *player || goals.contains(&it.id) || hazards.contains(&it.id)
            })
        };
        let is_drawn = |it: &&Entity| {
            is_scenery(it.id) && it.components.mesh.as_ref().is_some_and(|mesh| mesh.visible)
        };
        let (mut solid, mut has_mesh) =
            (vec![f32::MIN; self.side.pow(2)], vec![false; self.side.pow(2)]);
        let mut raise = |triangle @ [a, b, c]: [Vec3; 3]| {
            // A wall whose top is past the ceiling has only its underside to show.
            let is_underside = (b - a).cross(c - a).y < 0.0;
            self.fill(triangle, |pixel, height| {
                let shown = if is_underside && ceiling < f32::MAX {
                    (height + 1.0).min(ceiling)
                } else {
                    height
                };
                solid[pixel] =
                    if height < ceiling { solid[pixel].max(shown) } else { solid[pixel] };
            });
        };
        let colliders = initial.colliders().triangles(is_scenery);
        let meshes = initial
            .scene()
            .active()
            .filter(is_drawn)
            .flat_map(|it| initial.models().triangles(initial.scene(), it));
        // Meshes are drawn only faintly, unless the level has no colliders at all.
        if colliders.is_empty() {
            meshes.for_each(&mut raise);
        } else {
            meshes.for_each(|triangle| self.fill(triangle, |pixel, _| has_mesh[pixel] = true));
        }
        colliders.into_iter().for_each(raise);
        (solid, has_mesh)
    }

    /// The colour of each pixel of a floor. Higher ground is lighter, the foot of a ledge is
    /// darker, and the floors below are dim.
    pub fn floor_colors(&self, rules: &LevelRules, floor: usize) -> Vec<Vec3> {
        let (bottom, top) = (
            floor.checked_sub(1).map_or(f32::MIN, |at| self.cuts[at]),
            self.cuts.get(floor).copied().unwrap_or(f32::MAX),
        );
        let (solid, has_mesh) = self.heights(rules, top);
        let (lowest, highest) = solid
            .iter()
            .filter(|it| **it > bottom)
            .fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(*it), high.max(*it)));
        let shade = |pixel: usize| {
            if solid[pixel] <= bottom {
                return BACKGROUND.lerp(
                    GEOMETRY,
                    if solid[pixel] > f32::MIN { 0.16 } else { 0.1 * f32::from(has_mesh[pixel]) },
                );
            }
            let neighbours = [
                pixel.wrapping_sub(1),
                pixel + 1,
                pixel.wrapping_sub(self.side),
                pixel + self.side,
            ];
            let is_at_a_ledge = neighbours
                .iter()
                .filter_map(|it| solid.get(*it))
                .any(|it| it - solid[pixel] > 0.15 + 1.5 / self.pixels_per_metre);
            GEOMETRY
                * (0.55 + 0.45 * (solid[pixel] - lowest) / (highest - lowest).max(1.0))
                * if is_at_a_ledge { 0.55 } else { 1.0 }
        };
        let (mut colors, state) = (Vec::from_iter((0..solid.len()).map(shade)), rules.initial());
        for (id, color) in rules
            .hazards
            .iter()
            .map(|id| (id, HAZARD))
            .chain(rules.goals.iter().map(|id| (id, GOAL)))
        {
            let (bounds, mut triangles) = (
                state.bounds(*id),
                Vec::from_iter(
                    state
                        .scene()
                        .subtree(*id)
                        .flat_map(|it| state.models().triangles(state.scene(), it)),
                ),
            );
            // Draw its bounding box if it has no mesh, or is too thin to see from above.
            if triangles.is_empty()
                || bounds.size().xz().min_element() * self.pixels_per_metre < 5.0
            {
                let half = (bounds.size() / 2.0).max(Vec3::splat(3.0 / self.pixels_per_metre));
                let [a, b, c, d] = [half, half.with_x(-half.x), -half, half.with_z(-half.z)]
                    .map(|it| bounds.centre() + it);
                triangles = vec![[a, b, c], [a, c, d]];
            }
            // A wide hazard or goal, such as lava, is drawn only where no floor covers it.
            let is_wide = bounds.size().xz().min_element() > 4.0;
            let mut paint = |pixel: usize| {
                colors[pixel] = if !is_wide {
                    color
                } else if solid[pixel] <= bounds.max.y + 0.01 {
                    color * 0.55
                } else {
                    colors[pixel]
                }
            };
            if bounds.min.y < top && bounds.max.y > bottom {
                for triangle in triangles {
                    self.fill(triangle, |pixel, _| paint(pixel));
                }
            }
        }
        colors
    }

    pub fn canvas(&self, colors: &[Vec3]) -> Canvas {
        Canvas::of(UVec2::splat(self.side as u32), colors.iter().flat_map(|it| rgba(*it)).collect())
    }
}

pub fn rgba(color: Vec3) -> playcrew_render::Rgba {
    [color.x as u8, color.y as u8, color.z as u8, 255]
}
