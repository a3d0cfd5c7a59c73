//! An open project with what lives only in memory, and one call's view of it.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use playcrew_playtest::Watch;
use playcrew_project::{Code, Project, ProjectPath, Result, Writes, shorten};
use playcrew_scene::{GameSettings, Inputs, SceneFile};
use playcrew_sim::Level;
use playcrew_studio::roster::Agent;
use playcrew_studio::{Actor, Studio};
use serde_json::Value as Json;

use crate::engine::{self, Play};
use crate::studio::Presence;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Allow,
    Decline,
    /// There is no way to ask.
    Unasked,
}

/// A call that waits for the human's yes.
#[derive(Clone)]
pub struct Approval {
    pub member: String,
    pub tool: &'static str,
    pub arguments: Json,
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.arguments.to_string();
        let shown = shorten(&text, crate::reply::BUDGET);
        write!(f, "Allow {} to call {} with {shown}", self.member, self.tool)?;
        if shown.len() < text.len() {
            write!(f, "… ({} bytes in all)", text.len())?;
        }
        f.write_str("?")
    }
}

/// A front end: it shows progress, can cancel, and can put a question to the human.
pub trait Client: Watch {
    fn ask(&self, approval: &Approval) -> Answer;

    /// Says that the human is being asked somewhere else.
    fn wait_for(&self, _approval: &Approval) {}

    /// Says what the progress that follows is of.
    fn begin(&self, _work: &str) {}
}

/// A client with nobody behind it.
pub struct Unattended;

impl Watch for Unattended {
    fn progress(&self, _: u32, _: u32) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Client for Unattended {
    fn ask(&self, _: &Approval) -> Answer {
        Answer::Unasked
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    /// `None` follows the project's start scene.
    pub scene: Option<ProjectPath>,
    /// A scene that `scene_new` had to find a name for, which `scene_save` may move.
    pub unnamed: Option<ProjectPath>,
    /// A default scene that is in memory until it is first edited.
    provisional: Option<ProjectPath>,
    pub presence: HashMap<String, Presence>,
    plays: HashMap<String, Arc<Mutex<Play>>>,
}

pub struct Workbench {
    pub project: Project,
    /// Otherwise edits to the game are seen by this process alone.
    pub saves: bool,
    memory: Mutex<Memory>,
}

/// A panic in one call must not take the others with it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workbench {
    /// `scene` is a path inside the project.
    pub fn open(root: &Path, scene: Option<ProjectPath>) -> Result<Self> {
        Ok(Self {
            project: Project::open(root)?,
            saves: true,
            memory: Mutex::new(Memory { scene, ..Memory::default() }),
        })
    }

    /// Lets an agent begin in an empty folder.
    pub fn provide_scene(&self) -> Result<()> {
        if self.scene_path().is_err_and(|error| error.code == Code::NotFound) {
            let (path, mut writes) =
                (ProjectPath::new(GameSettings::USUAL_SCENE)?, Writes::default());
            writes.put(path.clone(), engine::new_scene("Untitled", false));
            self.project.hold(writes);
            self.memory().provisional = Some(path);
        }
        Ok(())
    }

    pub(crate) fn memory(&self) -> MutexGuard<'_, Memory> {
        locked(&self.memory)
    }

    /// The scene that tools work on.
    pub fn scene_path(&self) -> Result<ProjectPath> {
        let mut memory = self.memory();
        let chosen = memory.scene.clone().map_or_else(
            || GameSettings::load(&mut Inputs::new(&self.project))?.start_scene(&self.project),
            Ok,
        );
        if let Some(unused) = memory.provisional.take_if(|_| chosen.is_ok()) {
            self.project.release(&unused);
        }
        memory.provisional.clone().map_or(chosen, Ok)
    }

    pub fn scene(&self) -> Result<SceneFile> {
        self.project.view(|| Inputs::new(&self.project).scene(Some(&self.scene_path()?)))
    }

    pub fn level(&self) -> Result<Level> {
        self.project.view(|| Level::load(&self.project, Some(&self.scene_path()?)))
    }

    /// Ends the play that an actor has left running, so that its next edits are real.
    pub fn end_play(&self, actor: &Actor) {
        self.memory().plays.remove(actor.name());
    }

    /// Changes the game's files, on disk or in memory.
    pub(crate) fn change_game<T>(&self, edit: impl FnOnce(&mut Writes) -> Result<T>) -> Result<T> {
        if self.saves {
            return self.project.change(edit);
        }
        let mut writes = Writes::default();
        let outcome = self.project.view(|| edit(&mut writes))?;
        self.project.hold(writes);
        Ok(outcome)
    }
}

pub(crate) struct Call<'a> {
    pub bench: &'a Workbench,
    pub project: &'a Project,
    pub actor: Actor,
    /// `None` for the human.
    pub member: Option<Agent>,
    pub client: &'a dyn Client,
    /// Saved with each change, so that a process that is killed cannot leave one without the other.
    pub receipt: Option<(ProjectPath, String)>,
}

impl<'a> Call<'a> {
    pub fn view<T>(&self, read: impl FnOnce(&Studio<'a>) -> Result<T>) -> Result<T> {
        Studio::view(self.project, &self.actor, read)
    }

    pub fn change<T>(&self, edit: impl FnOnce(&mut Studio<'a>) -> Result<T>) -> Result<T> {
        Studio::change(self.project, &self.actor, |studio| {
            let outcome = edit(studio)?;
            self.receipt.iter().cloned().for_each(|(path, text)| studio.also_write(path, text));
            Ok(outcome)
        })
    }

    pub fn change_game<T>(&self, edit: impl FnOnce(&mut Writes) -> Result<T>) -> Result<T> {
        self.bench.change_game(|writes| {
            let outcome = edit(writes)?;
            let receipt = self.receipt.clone().filter(|_| !writes.is_empty());
            receipt.into_iter().for_each(|(path, text)| writes.put(path, text));
            Ok(outcome)
        })
    }

    /// The caller's own copy of the game.
    pub fn play(&self) -> Arc<Mutex<Play>> {
        self.bench.memory().plays.entry(self.actor.name().into()).or_default().clone()
    }
}
