//! Pictures of a playtest, and the cost of a frame. They come from replays, so runs never wait.

use std::time::{Duration, Instant};

use glam::{UVec2, Vec3};
use playcrew_project::Result;
use playcrew_render::{Canvas, Orbit, RenderAssets, RenderScene, Renderer, Shot, View};
use playcrew_sim::TICKS_PER_SECOND;
use serde::Serialize;

use crate::run::Played;
use crate::{Attempt, Course, Number, Tape};

const SIZE: UVec2 = UVec2::new(480, 270);
const SAMPLE_SIZE: UVec2 = UVec2::new(960, 540);
const TICKS_PER_SAMPLE: usize = 120;
/// A slow renderer is sampled less often than a fast one.
const SAMPLING_TIME: Duration = Duration::from_millis(150);
const BEHIND: Vec3 = Vec3::new(0.0, 7.0, 9.0);

/// Which screenshots to take.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// Seconds between periodic ones. Zero takes none.
    pub interval: f64,
    pub most: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Death,
    Goal,
    Stuck,
    Quit,
    Periodic,
    End,
}

playcrew_project::display_by_name!(Reason);

#[derive(Debug, Serialize)]
pub struct Screenshot {
    pub file: String,
    pub run: usize,
    pub t: Number,
    pub reason: Reason,
    #[serde(skip)]
    pub png: Vec<u8>,
}

pub(crate) struct Album {
    pub screenshots: Vec<Screenshot>,
    pub renderer: &'static Renderer,
    pub render_ms: f64,
}

impl Attempt<'_> {
    pub fn set(&self) -> RenderScene<'_> {
        RenderScene { scene: &self.world.stage.scene, models: &self.world.stage.models }
    }

    /// From above and behind the player: higher if a wall is in the way, and closer under a roof.
    pub fn follow_view(&self, size: UVec2) -> View {
        let (stage, Some(player)) = (&self.world.stage, self.course().player()) else {
            return self.game_view().unwrap_or_else(|| {
                Orbit::default().framing(&self.set().framing_points(None), size).view()
            });
        };
        let target = if stage.scene.get(player).is_some() {
            stage.bounds(player).centre()
        } else {
            self.position()
        };
        let room = |offset: Vec3| {
            let hit = stage
                .physics
                .raycast(target, offset, offset.length(), |id| !stage.scene.is_within(id, player));
            offset.clamp_length_max(hit.map_or(f32::MAX, |it| (it.distance - 0.3).max(0.3)))
        };
        let choices =
            [BEHIND, Vec3::new(0.0, 9.5, 5.5), Vec3::new(0.0, 10.0, 2.5), Vec3::new(0.0, 1.0, 5.0)];
        // Closer in at the same angle shows more of the way ahead than straight down does.
        let clear = choices
            .into_iter()
            .map(|it| (room(it), it))
            .find(|(own, whole)| own.length() >= 0.5 * whole.length())
            .map(|it| it.0);
        let longest =
            || choices.map(room).into_iter().max_by(|a, b| a.length().total_cmp(&b.length()));
        View::looking(target + clear.or_else(longest).unwrap_or(BEHIND), target)
    }

    pub fn game_view(&self) -> Option<View> {
        let scene = &self.world.stage.scene;
        scene.game_camera().map(|camera| View::of(scene, camera))
    }

    fn draw(&self, view: View, size: UVec2, assets: &mut RenderAssets) -> Result<Canvas> {
        Ok(Renderer::shared()?.draw(self.set(), Shot::new(view, size), assets))
    }
}

fn moments(Played { run, tape, .. }: &Played, interval: f64) -> Vec<(u32, Reason)> {
    let tick = |seconds: Number| (seconds.0 * f64::from(TICKS_PER_SECOND)).round() as u32;
    // By the tick of a death the player may be back at the start.
    let deaths = run.deaths.iter().take(2).map(|it| (tick(it.t).saturating_sub(1), Reason::Death));
    let stuck = run.stuck.first().map(|it| (tick(it.start).midpoint(tick(it.end)), Reason::Stuck));
    let every = Some(tick(Number(interval)).max(1)).filter(|_| interval > 0.0);
    let periodic = every.into_iter().flat_map(|every| (every..=tape.ticks).step_by(every as usize));
    let mut all: Vec<_> = deaths
        .chain(run.time_to_goal.or(run.time_to_first_goal).map(|it| (tick(it), Reason::Goal)))
        .chain(stuck)
        .chain(run.quit.then_some((tape.ticks, Reason::Quit)))
        .chain(periodic.map(|tick| (tick, Reason::Periodic)))
        .collect();
    all.sort();
    all
}

impl Course {
    pub(crate) fn photograph(
        &self,
        played: &[Played],
        wanted: Wanted,
        assets: &mut RenderAssets,
    ) -> Result<Option<Album>> {
        let Some((first, last)) = played.first().zip(played.last()) else { return Ok(None) };
        let all = played.iter().enumerate().flat_map(|(run, it)| {
            moments(it, wanted.interval).into_iter().map(move |(tick, why)| (run, tick, why))
        });
        let chosen: Vec<_> = all
            .chain([(played.len() - 1, last.tape.ticks, Reason::End)])
            .take(wanted.most)
            .collect();
        let mut screenshots = Vec::new();
        for of_one_run in chosen.chunk_by(|a, b| a.0 == b.0) {
            let mut attempt = Attempt::replaying(self, &played[of_one_run[0].0].tape)?;
            for &(run, tick, reason) in of_one_run {
                attempt.step_to(tick);
                screenshots.push(Screenshot {
                    file: format!("shot_{:02}_r{run}_{reason}.png", screenshots.len()),
                    run,
                    t: Number::of(f64::from(tick) / f64::from(TICKS_PER_SECOND)),
                    reason,
                    png: attempt.draw(attempt.follow_view(SIZE), SIZE, assets)?.png(),
                });
            }
        }
        Ok(Some(Album {
            screenshots,
            renderer: Renderer::shared()?,
            render_ms: self.frame_cost(&first.tape, assets)?,
        }))
    }

    pub(crate) fn frame_cost(&self, tape: &Tape, assets: &mut RenderAssets) -> Result<f64> {
        let (mut attempt, mut spent, mut frames) =
            (Attempt::replaying(self, tape)?, Duration::ZERO, 0);
        for tick in (1..=tape.ticks.max(1)).step_by(TICKS_PER_SAMPLE) {
            attempt.step_to(tick);
            let view = attempt.game_view().unwrap_or_else(|| attempt.follow_view(SAMPLE_SIZE));
            if frames == 0 {
                // Untimed: it builds pipelines and uploads meshes, which a small picture does too.
                attempt.draw(view, SAMPLE_SIZE / 6, assets)?;
            }
            let started = Instant::now();
            attempt.draw(view, SAMPLE_SIZE, assets)?;
            (spent, frames) = (spent + started.elapsed(), frames + 1);
            if spent > SAMPLING_TIME {
                break;
            }
        }
        Ok(spent.as_secs_f64() * 1e3 / f64::from(frames))
    }
}
