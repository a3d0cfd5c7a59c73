//! Pictures of a playtest, and the cost of a frame. They come from replays, so runs never wait.

use std::time::{Duration, Instant};

use glam::{UVec2, Vec3};
use playcrew_game::{Game, LevelRules, Session, TICKS_PER_SECOND};
use playcrew_project::Result;
use playcrew_render::{Canvas, RenderAssets, Renderer, Shot, View};
use playcrew_results::{
    Finding, InputQueue, Number, Replay, Report, Run, Screenshot, ScreenshotReason, position,
};

use crate::views::{follow_view, game_view, render_scene};

const SIZE: UVec2 = UVec2::new(480, 270);
const SAMPLE_SIZE: UVec2 = UVec2::new(960, 540);
const TICKS_PER_SAMPLE: usize = 120;
/// A slow renderer is sampled less often than a fast one.
const SAMPLING_TIME: Duration = Duration::from_millis(150);

/// Which screenshots to take.
#[derive(Clone, Copy, Debug)]
pub struct ScreenshotOptions {
    /// Seconds between periodic ones. Zero takes none.
    pub interval: f64,
    pub max_count: usize,
}

/// A stored run being played again, with nothing recorded.
struct Playback<'a> {
    session: Box<dyn Session>,
    inputs: InputQueue,
    rules: &'a LevelRules,
    /// Where the player is, or last was.
    position: Vec3,
}

impl<'a> Playback<'a> {
    fn new(game: &dyn Game, rules: &'a LevelRules, replay: &Replay) -> Result<Self> {
        Ok(Self {
            session: game.reset(replay.seed),
            inputs: replay.inputs()?,
            rules,
            position: rules.start,
        })
    }

    fn step_to(&mut self, end: u32) {
        for tick in self.session.observe().tick()..end {
            while let Some(input) = self.inputs.pop_due(tick) {
                _ = self.session.send(&input);
            }
            self.session.step();
            let scene = self.session.observe().scene();
            if let Some(player) = self.rules.player.filter(|id| scene.get(*id).is_some()) {
                self.position = scene.world_position(player);
            }
        }
    }

    fn follow_view(&self, size: UVec2) -> View {
        follow_view(self.session.observe(), self.rules.player, self.position, size)
    }

    fn draw(&self, view: View, size: UVec2, assets: &mut RenderAssets) -> Result<Canvas> {
        Ok(Renderer::shared()?.draw(
            render_scene(self.session.observe()),
            Shot::new(view, size),
            assets,
        ))
    }
}

fn tick(seconds: Number) -> u32 {
    (seconds.0 * f64::from(TICKS_PER_SECOND)).round() as u32
}

/// A finding's run, and the tick at which that is nearest to the finding's place.
fn moment_of(finding: &Finding, report: &Report) -> Option<(usize, u32, ScreenshotReason)> {
    let run = finding.run?;
    let (path, end) = (&report.runs.get(run)?.trajectory, report.replays.get(run)?.ticks);
    let nearest = finding.positions.first().and_then(|place| {
        let distance = |&[_, x, y, z]: &[Number; 4]| position(&[x, y, z]).distance(position(place));
        path.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    });
    Some((run, nearest.map_or(end, |it| tick(it[0])), ScreenshotReason::Finding))
}

/// The ticks of a run that are worth a picture.
fn screenshot_ticks(run: &Run, replay: &Replay, interval: f64) -> Vec<(u32, ScreenshotReason)> {
    // Use the tick before a death, since on the tick itself the player may already have respawned.
    let deaths =
        run.deaths.iter().take(2).map(|it| (tick(it.t).saturating_sub(1), ScreenshotReason::Death));
    let stuck = run
        .stuck
        .first()
        .map(|it| (tick(it.start).midpoint(tick(it.end)), ScreenshotReason::Stuck));
    let every = Some(tick(Number(interval)).max(1)).filter(|_| interval > 0.0);
    let periodic =
        every.into_iter().flat_map(|every| (every..=replay.ticks).step_by(every as usize));
    let mut all: Vec<_> = deaths
        .chain(
            run.time_to_goal
                .or(run.time_to_first_goal)
                .map(|it| (tick(it), ScreenshotReason::Goal)),
        )
        .chain(stuck)
        .chain(run.quit.then_some((replay.ticks, ScreenshotReason::Quit)))
        .chain(periodic.map(|tick| (tick, ScreenshotReason::Periodic)))
        .collect();
    all.sort();
    all
}

/// Takes the report's screenshots, and counts the cost of drawing into its `est_fps`.
pub fn add_screenshots(
    report: &mut Report,
    (game, rules): (&dyn Game, &LevelRules),
    options: ScreenshotOptions,
    assets: &mut RenderAssets,
) -> Result<()> {
    let replays = &report.replays;
    let Some((first, last)) = replays.first().zip(replays.last()) else { return Ok(()) };
    let all = report.runs.iter().zip(replays).enumerate().flat_map(|(index, (run, replay))| {
        screenshot_ticks(run, replay, options.interval)
            .into_iter()
            .map(move |(tick, why)| (index, tick, why))
    });
    let of_findings = report.findings.iter().filter_map(|it| moment_of(it, report));
    let chosen: Vec<_> = if report.conclusion.is_some() && !report.findings.is_empty() {
        of_findings.take(options.max_count).collect()
    } else {
        let end = (replays.len() - 1, last.ticks, ScreenshotReason::End);
        all.chain([end]).take(options.max_count).collect()
    };
    for of_one_run in chosen.chunk_by(|a, b| a.0 == b.0) {
        let mut playback = Playback::new(game, rules, &replays[of_one_run[0].0])?;
        for &(run, tick, reason) in of_one_run {
            playback.step_to(tick);
            report.screenshots.push(Screenshot {
                file: format!("shot_{:02}_r{run}_{reason}.png", report.screenshots.len()),
                run,
                t: Number::of(f64::from(tick) / f64::from(TICKS_PER_SECOND)),
                reason,
                png: playback.draw(playback.follow_view(SIZE), SIZE, assets)?.png(),
            });
        }
    }
    let (renderer, milliseconds) = (Renderer::shared()?, frame_cost((game, rules), first, assets)?);
    (report.perf.renderer, report.perf.software_renderer) = (&renderer.name, renderer.is_software);
    report.set_frame_cost(milliseconds);
    report.warn(&assets.warnings);
    Ok(())
}

/// The mean milliseconds that a frame of the run takes to draw.
pub fn frame_cost(
    (game, rules): (&dyn Game, &LevelRules),
    replay: &Replay,
    assets: &mut RenderAssets,
) -> Result<f64> {
    let (mut playback, mut spent, mut frames) =
        (Playback::new(game, rules, replay)?, Duration::ZERO, 0);
    for tick in (1..=replay.ticks.max(1)).step_by(TICKS_PER_SAMPLE) {
        playback.step_to(tick);
        let view = game_view(playback.session.observe())
            .unwrap_or_else(|| playback.follow_view(SAMPLE_SIZE));
        if frames == 0 {
            // The first frame builds pipelines and uploads meshes, so a small one is drawn untimed.
            playback.draw(view, SAMPLE_SIZE / 6, assets)?;
        }
        let started = Instant::now();
        playback.draw(view, SAMPLE_SIZE, assets)?;
        (spent, frames) = (spent + started.elapsed(), frames + 1);
        if spent > SAMPLING_TIME {
            break;
        }
    }
    Ok(spent.as_secs_f64() * 1e3 / f64::from(frames))
}
