//! Input, ticks and frames, in real time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use glam::{UVec2, Vec2};
use playcrew_game::DT;
use playcrew_playtest::Attempt;
use playcrew_project::{Error, Project, ProjectPath, Result};
use playcrew_render::{Canvas, Meshes, RenderAssets, RenderScene, Renderer, Shot, View};
use playcrew_report::views::{follow_view, render_scene};
use playcrew_scene::{InputEvent, Inputs, Quality, picture};
use playcrew_sim::Level;
use playcrew_tools::package::STARTED;

use crate::file_watcher::FileWatcher;
use crate::open_level::OpenLevel;
use crate::options::{Display, Options};
use crate::window::{Event, Window};

/// After a stall longer than this, the game slows down instead of racing to catch up.
const MAX_LAG_SECONDS: f32 = 0.25;
/// How many pixels the software renderer draws, unless `renderScale` is set.
const SOFTWARE_PIXELS: f32 = 640.0 * 360.0;

const ICON_PIXELS: u32 = 128;

pub enum Stop {
    Quit,
    Restart,
    Reload(Box<OpenLevel>),
}

pub struct Session<'a> {
    project: &'a Project,
    window: Window,
    renderer: &'static Renderer,
    watcher: FileWatcher,
    options: &'a Options,
    opened: Instant,
    frames: u32,
    follow_camera: bool,
    /// Set for a replay, which takes no input and is never reloaded.
    last_tick: Option<u32>,
    is_paused: bool,
    /// The keys that are down, which a new attempt has to be told of.
    held: Vec<String>,
    /// Why the last save did not load.
    reload_error: Option<String>,
    is_interrupted: Arc<AtomicBool>,
}

/// Makes Ctrl-C, `kill` and a closed terminal end the game as F10 does. A second signal ends the
/// program at once.
fn catch_signals() -> std::io::Result<Arc<AtomicBool>> {
    use signal_hook::{consts, flag};

    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [consts::SIGINT, consts::SIGTERM] {
        flag::register_conditional_default(signal, is_interrupted.clone())?;
        flag::register(signal, is_interrupted.clone())?;
    }
    // Both the terminal and its shell may send SIGHUP, so a second one must not end the program.
    #[cfg(unix)]
    flag::register(consts::SIGHUP, is_interrupted.clone())?;
    Ok(is_interrupted)
}

impl<'a> Session<'a> {
    pub fn open(
        project: &'a Project,
        level: &Level,
        options: &'a Options,
        last_tick: Option<u32>,
    ) -> Result<Self> {
        let renderer = Renderer::shared()?;
        let title = Some(&level.settings.title)
            .filter(|it| !it.is_empty())
            .unwrap_or(&level.state.scene.name);
        let icon = ProjectPath::new(&level.settings.icon)
            .and_then(|it| Inputs::new(project).required("icon", &it));
        let icon =
            icon.and_then(|it| picture::decode(&level.settings.icon, &it)).ok().and_then(|it| {
                let small = it.thumbnail(ICON_PIXELS, ICON_PIXELS).into_rgba8();
                winit::window::Icon::from_rgba(small.to_vec(), small.width(), small.height()).ok()
            });
        let (title, what, more) = match options.is_built_game {
            true => (title.clone(), title.as_str(), "F5 starts again"),
            false => (
                format!("{title} - Playcrew"),
                level.path.as_str(),
                "F2 switches the camera, F5 starts again",
            ),
        };
        let window = Window::open(&level.settings, &title, icon)?;
        let is_interrupted =
            catch_signals().map_err(|cause| Error::io("catch", "Ctrl-C", cause))?;
        (options.log)(&format!("Playing {what} with {}. {more}, and {STARTED}.", renderer.name));
        Ok(Self {
            project,
            window,
            renderer,
            watcher: FileWatcher::new(),
            options,
            opened: Instant::now(),
            frames: 0,
            follow_camera: options.follow_camera,
            last_tick,
            is_paused: false,
            held: Vec::new(),
            reload_error: None,
            is_interrupted,
        })
    }

    /// `load` loads the level again, once a file has been saved.
    pub fn play(
        &mut self,
        level: &Level,
        attempt: &mut Attempt,
        load: impl Fn() -> Result<OpenLevel>,
    ) -> Result<Stop> {
        let mut assets = RenderAssets::new(Inputs::new(self.project));
        let log = self.options.log;
        let optional =
            [playcrew_scene::GameSettings::FILE, playcrew_scene::input_map::InputMap::FILE];
        self.watcher.watch(
            level
                .files
                .keys()
                .map(|it| it.as_str())
                .chain(optional)
                .map(|it| self.project.root().join(it)),
        );
        for key in &self.held {
            _ = attempt.give(InputEvent::Hold(key.clone()));
        }
        let (mut last, mut unsimulated, mut warned) = (Instant::now(), 0.0, 0);
        loop {
            for event in self.window.poll() {
                if let Some(stop) = self.handle_event(event, attempt) {
                    return Ok(stop);
                }
            }
            if self.last_tick.is_none() && !self.options.is_built_game && self.watcher.has_changed()
            {
                match load() {
                    Ok(open) => {
                        log(&format!("Reloaded {}.", open.level.path));
                        self.reload_error = None;
                        return Ok(Stop::Reload(Box::new(open)));
                    }
                    Err(error) => {
                        log(&error.to_string());
                        self.reload_error = error.message.lines().next().map(String::from);
                    }
                }
            }
            let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f32();
            unsimulated =
                if self.is_paused { 0.0 } else { (unsimulated + elapsed).min(MAX_LAG_SECONDS) };
            while unsimulated >= DT {
                if self.last_tick.is_none_or(|it| attempt.tick() < it) {
                    step(attempt, log);
                }
                unsimulated -= DT;
            }
            let frame = self.show(attempt, (unsimulated, elapsed), &mut assets)?;
            if self.finish_frame(&frame)? || self.is_interrupted.load(Relaxed) {
                return Ok(Stop::Quit);
            }
            self.watcher
                .watch(assets.inputs.paths().map(|it| self.project.root().join(it.as_str())));
            if std::mem::replace(&mut warned, assets.warnings.len()) != warned {
                for warning in &assets.warnings {
                    log(&format!("warning: {warning}"));
                }
            }
            std::thread::sleep(
                Duration::from_secs_f32(DT - unsimulated).saturating_sub(last.elapsed()),
            );
        }
    }

    /// Counts the frame, and returns whether it is the last. The last is saved if a capture is wanted.
    fn finish_frame(&mut self, frame: &Canvas) -> Result<bool> {
        self.frames = self.frames.saturating_add(1);
        let Display { seconds, capture, frames, .. } = &self.options.display;
        let is_last = capture.is_some() && self.frames >= *frames
            || seconds.is_some_and(|it| self.opened.elapsed().as_secs_f64() >= it);
        if let Some(path) = capture.as_ref().filter(|_| is_last) {
            std::fs::write(path, frame.png())
                .map_err(|cause| Error::io("write", path.display(), cause))?;
        }
        Ok(is_last)
    }

    fn handle_event(&mut self, event: Event, attempt: &mut Attempt) -> Option<Stop> {
        let settings = attempt.level().game.settings();
        let input = match event {
            Event::Close => return Some(Stop::Quit),
            Event::Focus(has_focus) => {
                self.is_paused = !has_focus && settings.pause_on_focus_loss != Some(false);
                return None;
            }
            Event::Click(place) => {
                let (size, player) = (self.window.size(), attempt.level().player());
                let view = self.view(attempt, render_scene(attempt.state()), size);
                let is_behind =
                    |id| player == Some(id) && attempt.state().bounds(id).distance(view.eye) == 0.0;
                InputEvent::Click(
                    Meshes::of(render_scene(attempt.state()))
                        .pick(&view, place * size.as_vec2(), size, |id| !is_behind(id))?
                        .entity,
                )
            }
            Event::Input(input) => input,
        };
        match &input {
            InputEvent::Press(key)
                if key == "f10" || key == "escape" && settings.quit_on_escape =>
            {
                return Some(Stop::Quit);
            }
            InputEvent::Press(key) if key == "f5" => return Some(Stop::Restart),
            InputEvent::Press(key) if key == "f2" && !self.options.is_built_game => {
                self.follow_camera = !self.follow_camera
            }
            _ if self.last_tick.is_some() => {}
            InputEvent::Hold(key) => self.held.push(key.clone()),
            InputEvent::Release(key) => self.held.retain(|it| it != key),
            _ => {}
        }
        // This fails only for a key with an absurdly long name, which can be ignored.
        if self.last_tick.is_none() {
            _ = attempt.give(input);
        }
        None
    }

    fn view(&self, attempt: &Attempt, set: RenderScene, size: UVec2) -> View {
        let own = set.scene.game_camera().filter(|_| !self.follow_camera);
        own.map_or_else(
            || follow_view(attempt.state(), attempt.level().player(), attempt.position(), size),
            |camera| View::of(set.scene, camera),
        )
    }

    fn show(
        &mut self,
        attempt: &mut Attempt,
        (ahead, dt): (f32, f32),
        assets: &mut RenderAssets,
    ) -> Result<Canvas> {
        let (settings, whole) = (attempt.level().game.settings(), self.window.size().as_vec2());
        let scale = match settings.render_scale {
            given @ 0.1.. => given.min(1.0),
            _ if self.renderer.is_software => {
                (SOFTWARE_PIXELS / whole.element_product()).sqrt().min(1.0)
            }
            _ => 1.0,
        };
        let size = (whole * scale).as_uvec2().max(UVec2::splat(16));
        let scene = attempt.session.display(ahead, dt);
        let set = RenderScene { scene: &scene, ..render_scene(attempt.state()) };
        let is_antialiased = settings.quality > Quality::Low && !self.renderer.is_software;
        let mut canvas = self.renderer.draw(
            set,
            Shot { is_antialiased, ..Shot::new(self.view(attempt, set, size), size) },
            assets,
        );
        let run = attempt.run();
        let notes = [
            self.reload_error.as_ref().map(|it| format!("Not reloaded: {it}")),
            run.time_to_goal.map(|it| format!("Completed in {it} s")),
            run.player_lost.then(|| "The player is lost. F5 starts again.".into()),
            (!run.deaths.is_empty()).then(|| format!("Deaths: {}", run.deaths.len())),
            self.last_tick
                .filter(|it| attempt.tick() >= *it)
                .map(|_| "The replay is over. F5 shows it again.".into()),
            self.is_paused.then(|| "Paused".into()),
        ];
        for (row, text) in notes.iter().flatten().enumerate() {
            canvas.label(text, Vec2::new(6.0, 6.0 + 17.0 * row as f32), [255; 4]);
        }
        self.window.show(&canvas).map(|()| canvas)
    }
}

/// Runs one tick, and logs its messages, deaths and completion.
fn step(attempt: &mut Attempt, log: fn(&str)) {
    let (deaths, was_complete) = (attempt.run().deaths.len(), attempt.run().completed);
    if attempt.run().player_lost {
        return;
    }
    attempt.step_with(|session| {
        session.step();
        for message in session.observe().messages() {
            log(&message.to_string());
        }
    });
    let run = attempt.run();
    for death in &run.deaths[deaths..] {
        log(&format!("Died at {} s: {}.", death.t, death.cause));
    }
    if let Some(seconds) = run.time_to_goal.filter(|_| !was_complete) {
        log(&format!("Completed in {seconds} s."));
    }
}
