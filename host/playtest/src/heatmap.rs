//! The level from above, with -Z up, and where the runs went.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_scene::{Entity, EntityId};
use tiny_skia::{Color, Paint, PathBuilder, Pixmap, PremultipliedColorU8, Stroke, Transform};

use crate::Run;
use crate::report::position;
use crate::yardstick::Yardstick;

const SIZE: usize = 320;
const MARGIN_METRES: f32 = 2.0;
/// Samples further apart than this have a respawn between them.
const LONGEST_STRIDE: f32 = 3.0;
const MAX_MARKS: usize = 2000;

const BACKGROUND: Vec3 = Vec3::new(16.0, 18.0, 24.0);
const GEOMETRY: Vec3 = Vec3::new(128.0, 133.0, 142.0);
const HAZARD: Vec3 = Vec3::new(225.0, 60.0, 55.0);
const GOAL: Vec3 = Vec3::new(60.0, 220.0, 110.0);
/// From seldom to most trodden.
const HEAT: [Vec3; 3] =
    [Vec3::new(120.0, 50.0, 200.0), Vec3::new(235.0, 110.0, 120.0), Vec3::new(255.0, 235.0, 70.0)];

pub struct Heatmap<'a> {
    yardstick: &'a Yardstick,
    pixels_per_metre: f32,
    visits: Vec<u32>,
    deaths: Vec<Vec2>,
    stuck: Vec<Vec2>,
}

fn index(pixel: Vec2) -> Option<usize> {
    let is_inside = pixel.min_element() >= 0.0 && pixel.max_element() < SIZE as f32;
    is_inside.then(|| pixel.y as usize * SIZE + pixel.x as usize)
}

impl<'a> Heatmap<'a> {
    pub fn new(yardstick: &'a Yardstick) -> Self {
        let pixels_per_metre =
            SIZE as f32 / (yardstick.bounds.size().xz().max_element() + 2.0 * MARGIN_METRES);
        Self {
            yardstick,
            pixels_per_metre,
            visits: vec![0; SIZE * SIZE],
            deaths: Vec::new(),
            stuck: Vec::new(),
        }
    }

    fn pixel(&self, point: Vec3) -> Vec2 {
        (point - self.yardstick.bounds.centre()).xz() * self.pixels_per_metre + SIZE as f32 / 2.0
    }

    pub fn add(&mut self, run: &Run) {
        let points: Vec<_> = run
            .trajectory
            .iter()
            .map(|&[_, x, y, z]| position(&[x, y, z]))
            .chain([position(&run.end_position)])
            .collect();
        for stride in points.windows(2).filter(|pair| pair[0].distance(pair[1]) <= LONGEST_STRIDE) {
            let (from, to) = (self.pixel(stride[0]), self.pixel(stride[1]));
            let steps = from.distance(to).ceil().max(1.0);
            for centre in (0..steps as u32).map(|step| from.lerp(to, step as f32 / steps)) {
                let brush = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
                    .map(|offset| index(centre + offset - 0.5));
                brush.into_iter().flatten().for_each(|pixel| self.visits[pixel] += 1);
            }
        }
        let deaths: Vec<_> =
            run.deaths.iter().map(|it| self.pixel(position(&it.position))).collect();
        let stuck: Vec<_> = run.stuck.iter().map(|it| self.pixel(position(&it.position))).collect();
        for (marks, more) in [(&mut self.deaths, deaths), (&mut self.stuck, stuck)] {
            marks.extend(more);
            marks.truncate(MAX_MARKS);
        }
    }

    /// Calls `cover` with each pixel under a triangle, and the triangle's height there.
    fn fill(&self, corners: [Vec3; 3], mut cover: impl FnMut(usize, f32)) {
        let [a, b, c] = corners.map(|corner| self.pixel(corner));
        let area = (b - a).perp_dot(c - a);
        let low = a.min(b).min(c).max(Vec2::ZERO).as_uvec2();
        let high = a.max(b).max(c).min(Vec2::splat(SIZE as f32 - 1.0)).as_uvec2();
        for at in (low.y..=high.y)
            .flat_map(|y| (low.x..=high.x).map(move |x| Vec2::new(x as f32, y as f32) + 0.5))
        {
            let weights = Vec3::new(
                (b - at).perp_dot(c - at),
                (c - at).perp_dot(a - at),
                (a - at).perp_dot(b - at),
            ) / area;
            if let Some(pixel) =
                index(at).filter(|_| weights.is_finite() && weights.min_element() >= -1e-4)
            {
                cover(pixel, weights.dot(Vec3::from_array(corners.map(|corner| corner.y))));
            }
        }
    }

    /// The highest surface at each pixel: lighter when higher, and darker at the foot of a ledge.
    fn terrain(&self) -> Vec<Vec3> {
        let Yardstick { opening, player, goals, hazards, .. } = self.yardstick;
        let is_scenery = |id: EntityId| {
            !opening.scene.lineage(id).any(|it| {
                Some(it.id) == *player || goals.contains(&it.id) || hazards.contains(&it.id)
            })
        };
        let is_drawn = |it: &&Entity| {
            is_scenery(it.id) && it.components.mesh.as_ref().is_some_and(|mesh| mesh.visible)
        };
        let (mut solid, mut seen) = (vec![f32::MIN; SIZE * SIZE], vec![false; SIZE * SIZE]);
        for triangle in opening.physics.triangles(is_scenery) {
            self.fill(triangle, |pixel, height| solid[pixel] = solid[pixel].max(height));
        }
        let has_colliders = solid.iter().any(|height| *height > f32::MIN);
        for triangle in
            opening.scene.active().filter(is_drawn).flat_map(|it| opening.mesh_triangles(it))
        {
            // What nobody can stand on is only hinted at, unless the game has no physics at all.
            self.fill(triangle, |pixel, height| {
                if has_colliders {
                    seen[pixel] = true
                } else {
                    solid[pixel] = solid[pixel].max(height)
                }
            });
        }
        let heights = solid.iter().copied().filter(|height| *height > f32::MIN);
        let (lowest, highest) =
            (heights.clone().fold(f32::MAX, f32::min), heights.fold(f32::MIN, f32::max));
        let shade = |pixel: usize| {
            if solid[pixel] == f32::MIN {
                return BACKGROUND.lerp(GEOMETRY, if seen[pixel] { 0.1 } else { 0.0 });
            }
            let neighbours =
                [pixel.wrapping_sub(1), pixel + 1, pixel.wrapping_sub(SIZE), pixel + SIZE];
            let is_at_a_ledge = neighbours
                .iter()
                .filter_map(|it| solid.get(*it))
                .any(|it| it - solid[pixel] > 0.15 + 1.5 / self.pixels_per_metre);
            GEOMETRY
                * (0.55 + 0.45 * (solid[pixel] - lowest) / (highest - lowest).max(1.0))
                * if is_at_a_ledge { 0.55 } else { 1.0 }
        };
        (0..SIZE * SIZE).map(shade).collect()
    }

    fn paint(&self, colors: &mut [Vec3], ids: &[EntityId], color: Vec3) {
        let stage = &self.yardstick.opening;
        for id in ids {
            let mut triangles: Vec<_> =
                stage.scene.subtree(*id).flat_map(|it| stage.mesh_triangles(it)).collect();
            let bounds = stage.bounds(*id);
            // With no mesh, or one too thin to see from above, its box stands in.
            if triangles.is_empty()
                || bounds.size().xz().min_element() * self.pixels_per_metre < 5.0
            {
                let half = (bounds.size() / 2.0).max(Vec3::splat(2.0 / self.pixels_per_metre));
                let [a, b, c, d] = [half, half.with_x(-half.x), -half, half.with_z(-half.z)]
                    .map(|it| bounds.centre() + it);
                triangles = vec![[a, b, c], [a, c, d]];
            }
            // One that lies under the floor, as lava does, shows only where the floor is not.
            let is_open = |pixel: usize| {
                let offset = (Vec2::new((pixel % SIZE) as f32, (pixel / SIZE) as f32) + 0.5
                    - SIZE as f32 / 2.0)
                    / self.pixels_per_metre;
                let from = (self.yardstick.bounds.centre() + Vec3::new(offset.x, 0.0, offset.y))
                    .with_y(bounds.max.y + 0.01);
                stage
                    .physics
                    .raycast(from, Vec3::Y, 1e3, |it| {
                        Some(it) != self.yardstick.player && !stage.scene.is_within(it, *id)
                    })
                    .is_none()
            };
            let is_wide = bounds.size().xz().min_element() > 4.0;
            for triangle in triangles {
                self.fill(triangle, |pixel, _| {
                    if !is_wide || is_open(pixel) {
                        colors[pixel] = if is_wide { color * 0.55 } else { color }
                    }
                });
            }
        }
    }

    pub fn png(&self) -> Vec<u8> {
        let mut colors = self.terrain();
        self.paint(&mut colors, &self.yardstick.hazards, HAZARD);
        let most = self.visits.iter().copied().max().unwrap_or(0).max(4) as f32;
        for (color, visits) in
            colors.iter_mut().zip(&self.visits).filter(|(_, visits)| **visits > 0)
        {
            let heat = 2.0 * (*visits as f32 / most).sqrt();
            *color = color.lerp(
                if heat < 1.0 {
                    HEAT[0].lerp(HEAT[1], heat)
                } else {
                    HEAT[1].lerp(HEAT[2], heat - 1.0)
                },
                0.85,
            );
        }
        self.paint(&mut colors, &self.yardstick.goals, GOAL);

        let mut image = Pixmap::new(SIZE as u32, SIZE as u32).expect("the size is not zero");
        for (pixel, color) in image.pixels_mut().iter_mut().zip(colors) {
            *pixel =
                PremultipliedColorU8::from_rgba(color.x as u8, color.y as u8, color.z as u8, 255)
                    .expect("it is opaque");
        }
        let ring =
            |radius| move |path: &mut PathBuilder, at: Vec2| path.push_circle(at.x, at.y, radius);
        mark(
            &mut image,
            self.yardstick.player.map(|_| self.pixel(self.yardstick.start)).as_slice(),
            [80, 160, 255],
            ring(5.0),
        );
        mark(&mut image, &self.stuck, [255, 220, 40], ring(4.0));
        mark(&mut image, &self.deaths, [255, 255, 255], |path, at| {
            for slant in [2.5, -2.5] {
                path.move_to(at.x - 2.5, at.y - slant);
                path.line_to(at.x + 2.5, at.y + slant);
            }
        });
        image.encode_png().expect("encoding to memory cannot fail")
    }
}

fn mark(
    image: &mut Pixmap,
    places: &[Vec2],
    [red, green, blue]: [u8; 3],
    draw: impl Fn(&mut PathBuilder, Vec2),
) {
    let mut path = PathBuilder::new();
    // What happened beyond the picture is marked at its edge.
    places
        .iter()
        .for_each(|at| draw(&mut path, at.clamp(Vec2::splat(3.0), Vec2::splat(SIZE as f32 - 3.0))));
    let mut paint = Paint::default();
    paint.set_color(Color::from_rgba8(red, green, blue, 255));
    if let Some(path) = path.finish() {
        image.stroke_path(
            &path,
            &paint,
            &Stroke { width: 1.5, ..Stroke::default() },
            Transform::identity(),
            None,
        );
    }
}
