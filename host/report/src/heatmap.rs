//! Where the runs went, over the level's maps, with a legend and a scale.

use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{UVec2, Vec2, Vec3};
use playcrew_game::LevelRules;
use playcrew_render::{Canvas, Rgba};
use playcrew_results::{Finding, Floors, Run, Visits, position};

use crate::map::{BACKGROUND, GOAL, HAZARD, LevelMap, rgba};

const SIDE: usize = 320;
const LEGEND_HEIGHT: u32 = 40;
/// Samples further apart than this have a respawn between them.
pub const MAX_SAMPLE_GAP: f32 = 3.0;
const MAX_MARKS: usize = 2000;

/// The colour ramp, from least to most visited.
const HEAT: [Vec3; 3] =
    [Vec3::new(120.0, 50.0, 200.0), Vec3::new(235.0, 110.0, 120.0), Vec3::new(255.0, 235.0, 70.0)];
pub const START: Rgba = [80, 160, 255, 255];
const STUCK: Rgba = [255, 220, 40, 255];
const FINDING: Rgba = [255, 150, 40, 255];
const WHITE: Rgba = [255; 4];

pub struct Heatmap<'a> {
    pub(crate) rules: &'a LevelRules,
    pub(crate) floors: Floors,
    map: LevelMap,
    /// The visit count of each pixel, for each floor.
    visits: Mutex<Vec<Vec<u32>>>,
}

struct Marks {
    deaths: Vec<Vec3>,
    stuck: Vec<Vec3>,
    /// Each with its number in the report.
    findings: Vec<(usize, Vec3)>,
}

fn heat(share: f32) -> Vec3 {
    if share < 0.5 {
        HEAT[0].lerp(HEAT[1], 2.0 * share)
    } else {
        HEAT[1].lerp(HEAT[2], 2.0 * share - 1.0)
    }
}

fn cross(canvas: &mut Canvas, at: Vec2) {
    canvas.lines(
        [Vec2::splat(2.5), Vec2::new(2.5, -2.5)].map(|arm| [at - arm, at + arm]),
        WHITE,
        1.5,
    );
}

impl<'a> Heatmap<'a> {
    pub fn new(rules: &'a LevelRules, floors: Floors) -> Self {
        let map = LevelMap::new(rules, &floors, SIDE);
        Self {
            rules,
            floors,
            visits: Mutex::new(map.floors().map(|_| vec![0; SIDE * SIDE]).collect()),
            map,
        }
    }

    fn counts(&self) -> MutexGuard<'_, Vec<Vec<u32>>> {
        self.visits.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn visits(&self) -> Visits {
        let counts = self.counts();
        let all = (0..).zip(&*counts).flat_map(|(floor, own)| {
            (0..).zip(own).map(move |(pixel, count)| [floor, pixel, *count])
        });
        all.filter(|it| it[2] > 0).collect()
    }

    pub fn add_visits(&self, visits: &Visits) {
        let mut counts = self.counts();
        for &[floor, pixel, more] in visits {
            if let Some(count) =
                counts.get_mut(floor as usize).and_then(|it| it.get_mut(pixel as usize))
            {
                *count = count.saturating_add(more);
            }
        }
    }

    /// Adds a run's path. Runs may be added in any order, from any thread.
    pub fn add(&self, run: &Run) {
        let mut visits = Visits::new();
        let points = Vec::from_iter(
            run.trajectory
                .iter()
                .map(|&[_, x, y, z]| position(&[x, y, z]))
                .chain([position(&run.end_position)]),
        );
        for stride in points.windows(2).filter(|pair| pair[0].distance(pair[1]) <= MAX_SAMPLE_GAP) {
            let steps = (stride[0].distance(stride[1]) * self.map.pixels_per_metre).ceil().max(1.0);
            for point in
                (0..steps as u32).map(|step| stride[0].lerp(stride[1], step as f32 / steps))
            {
                let brush = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
                    .map(|offset| self.map.index(self.map.pixel(point) + offset - 0.5));
                let floor = self.map.floor_of(point) as u32;
                visits.extend(brush.into_iter().flatten().map(|pixel| [floor, pixel as u32, 1]));
            }
        }
        self.add_visits(&visits);
    }

    fn panel(&self, floor: usize, marks: &Marks) -> Canvas {
        let (map, rules, counts) = (&self.map, self.rules, self.counts());
        let (mut colors, max_visits) = (
            map.floor_colors(rules, floor),
            counts.iter().flatten().copied().fold(4, u32::max) as f32,
        );
        for (color, visits) in colors
            .iter_mut()
            .zip(&counts[floor])
            .filter(|(color, visits)| **visits > 0 && **color != GOAL)
        {
            *color = color.lerp(heat((*visits as f32 / max_visits).sqrt()), 0.85);
        }
        let mut canvas = map.canvas(&colors);
        // What happened beyond the picture is marked at its edge.
        let place = |point: &Vec3| {
            (map.floor_of(*point) == floor)
                .then(|| map.pixel(*point).clamp(Vec2::splat(3.0), Vec2::splat(SIDE as f32 - 3.0)))
        };
        if let Some(at) = rules.player.and(place(&rules.start)) {
            canvas.ring(at, 5.0, START);
        }
        marks.stuck.iter().filter_map(place).for_each(|at| canvas.ring(at, 4.0, STUCK));
        marks.deaths.iter().filter_map(place).for_each(|at| cross(&mut canvas, at));
        for (number, at) in marks.findings.iter().filter_map(|it| Some((it.0, place(&it.1)?))) {
            let number = number.to_string();
            let furthest = Vec2::splat(SIDE as f32) - Canvas::label_size(&number);
            [6.0, 7.0].into_iter().for_each(|radius| canvas.ring(at, radius, FINDING));
            canvas.label(
                &number,
                (at + Vec2::new(7.0, -20.0)).clamp(Vec2::ZERO, furthest),
                FINDING,
            );
        }
        if !map.cuts.is_empty() {
            canvas.label(&map.floor_name(floor), Vec2::splat(3.0), WHITE);
        }
        canvas
    }

    fn legend(&self, canvas: &mut Canvas, has_findings: bool) {
        let top = (canvas.size().y - LEGEND_HEIGHT) as f32;
        type Mark = fn(&mut Canvas, Vec2);
        let marks: [(&str, Mark); 5] = [
            ("start", |it, at| it.ring(at, 4.0, START)),
            ("goal", |it, at| it.block(at - 4.0, at + 4.0, rgba(GOAL))),
            ("hazard", |it, at| it.block(at - 4.0, at + 4.0, rgba(HAZARD))),
            ("death", cross),
            match has_findings {
                true => ("finding", |it, at| it.ring(at, 4.0, FINDING)),
                false => ("stuck", |it, at| it.ring(at, 4.0, STUCK)),
            },
        ];
        let mut at = Vec2::new(10.0, top + 10.0);
        for (name, draw) in marks {
            canvas.label(name, at + Vec2::new(5.0, -8.0), WHITE);
            draw(canvas, at);
            at.x += Canvas::label_size(name).x + 18.0;
        }
        let row = top + 22.0;
        canvas.label("seldom", Vec2::new(2.0, row), WHITE);
        for x in 0..48 {
            canvas.block(
                Vec2::new(52.0 + x as f32, row + 4.0),
                Vec2::new(53.0 + x as f32, row + 12.0),
                rgba(heat(x as f32 / 47.0)),
            );
        }
        canvas.label("often", Vec2::new(102.0, row), WHITE);
        let lengths = (-1..7).flat_map(|power| [1.0, 2.0, 5.0].map(|it| it * 10f32.powi(power)));
        let metres =
            lengths.take_while(|it| it * self.map.pixels_per_metre <= 90.0).last().unwrap_or(0.1);
        let [left, right] =
            [0.0, metres].map(|it| Vec2::new(165.0 + it * self.map.pixels_per_metre, row + 8.5));
        canvas.lines(
            [
                [left, right],
                [left - Vec2::Y * 3.0, left + Vec2::Y * 3.0],
                [right - Vec2::Y * 3.0, right + Vec2::Y * 3.0],
            ],
            WHITE,
            1.0,
        );
        canvas.label(&format!("{metres} m"), Vec2::new(right.x + 3.0, row), WHITE);
    }

    /// Draws the floors two to a row, lowest first. `findings` are marked in place of the spots
    /// where runs were stuck.
    pub(crate) fn png(&self, runs: &[Run], findings: &[Finding]) -> Vec<u8> {
        let place = |(number, it): (_, &Finding)| Some((number, position(it.positions.first()?)));
        let marks = &Marks {
            findings: (1..).zip(findings).filter_map(place).collect(),
            deaths: runs
                .iter()
                .flat_map(|it| &it.deaths)
                .map(|it| position(&it.position))
                .take(MAX_MARKS)
                .collect(),
            stuck: runs
                .iter()
                .filter(|_| findings.is_empty())
                .flat_map(|it| &it.stuck)
                .map(|it| position(&it.position))
                .take(MAX_MARKS)
                .collect(),
        };
        let count = self.counts().len() as u32;
        let mut canvas = Canvas::filled(
            UVec2::new(count.min(2), count.div_ceil(2)) * SIDE as u32 + UVec2::Y * LEGEND_HEIGHT,
            rgba(BACKGROUND),
        );
        for floor in 0..count {
            canvas.paste(
                &self.panel(floor as usize, marks),
                UVec2::new(floor % 2, floor / 2) * SIDE as u32,
            );
        }
        self.legend(&mut canvas, !findings.is_empty());
        canvas.png()
    }
}
