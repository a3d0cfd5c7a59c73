//! An open project with what lives only in memory, and one call's view of it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use playcrew_playtest::Watch;
pub use playcrew_project::locked;
use playcrew_project::{Code, Project, ProjectPath, Result, Writes};
use playcrew_scene::history::Entry;
use playcrew_scene::{GameSettings, Inputs, SceneFile};
use playcrew_sim::Level;
use playcrew_studio::roster::Agent;
use playcrew_studio::{Actor, Studio};

use crate::engine::{self, Play};
use crate::studio::Presence;
use crate::{Answer, Approval};

/// Folders that no game or studio reads, and that can be very large.
pub const NOT_GAME_FOLDERS: [&str; 3] = [".git", "target", "node_modules"];
/// Names the scene that a server had open.
const OPEN_SCENE: &str = ".playcrew/open-scene";

/// A front end: it shows progress, can cancel, and can put a question to the human.
pub trait Client: Watch {
    fn ask(&self, approval: &Approval) -> Answer;

    /// Says that the human is being asked somewhere else.
    fn wait_for(&self, _approval: &Approval) {}

    /// Whether the caller can no longer be given a reply, though it has not cancelled.
    fn has_hung_up(&self) -> bool {
        false
    }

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
    scene: Option<ProjectPath>,
    /// Whether the next server is to begin with that scene.
    stores_scene: bool,
    /// A scene that `scene_new` had to find a name for, which `scene_save` may move.
    pub unnamed: Option<ProjectPath>,
    /// A default scene that is in memory until it is first edited.
    provisional: Option<ProjectPath>,
    pub presence: HashMap<String, Presence>,
    plays: HashMap<String, Arc<Mutex<Play>>>,
}

/// A clone is another handle on the same one.
#[derive(Clone)]
pub struct Workbench {
    pub project: Project,
    /// Otherwise edits to the game are seen by this process alone.
    pub saves: bool,
    memory: Arc<Mutex<Memory>>,
    /// The scene that this handle stays on, whichever the others turn to.
    pinned: Option<Arc<Mutex<ProjectPath>>>,
}

/// An undo step by this actor, made now.
pub fn history_entry(actor: &Actor, label: &str) -> Entry {
    let (actor, member) = (actor.origin.clone(), actor.member.clone());
    Entry { actor, member, label: label.into(), at: playcrew_studio::now(), ..Entry::default() }
}

impl Workbench {
    /// `scene` is a path inside the project.
    pub fn open(root: &Path, scene: Option<ProjectPath>) -> Result<Self> {
        Ok(Self {
            project: Project::open(root)?,
            saves: true,
            memory: Arc::new(Mutex::new(Memory { scene, ..Memory::default() })),
            pinned: None,
        })
    }

    /// Makes the open scene outlast this process. Unless one was named, it turns to the scene that
    /// was left open, and returns it.
    pub fn resume(&self) -> Result<Option<ProjectPath>> {
        let stored = self.project.read_text(&ProjectPath::new(OPEN_SCENE)?)?;
        let left = stored.and_then(|it| ProjectPath::new(it.text).ok());
        let named = self.memory().scene.clone();
        let left = left.filter(|it| named.is_none() && self.project.exists(it.as_str()));
        self.memory().stores_scene = true;
        named.or(left.clone()).map_or(Ok(()), |scene| self.turn_to(scene)).map(|()| left)
    }

    /// Opens another scene, for every handle that is not pinned and for this one.
    pub(crate) fn turn_to(&self, scene: ProjectPath) -> Result<()> {
        self.change_game(|writes| {
            let mut memory = self.memory();
            if memory.stores_scene {
                writes.put(ProjectPath::new(OPEN_SCENE)?, scene.as_str());
            }
            self.pinned.iter().for_each(|pinned| *locked(pinned) = scene.clone());
            memory.scene = Some(scene);
            Ok(())
        })
    }

    /// A handle that stays on this scene.
    pub fn pinned_to(&self, scene: ProjectPath) -> Self {
        Self { pinned: Some(Arc::new(scene.into())), ..self.clone() }
    }

    /// A handle that stays on the scene that this one is on now, if it is on any.
    pub(crate) fn pinned(&self) -> Self {
        let scene = self.scene_path().ok().filter(|_| self.pinned.is_none());
        scene.map_or_else(|| self.clone(), |scene| self.pinned_to(scene))
    }

    /// Lets an agent begin in an empty folder.
    pub fn provide_scene(&self) -> Result<()> {
        if self.scene_path().is_err_and(|error| error.code == Code::NotFound) {
            let (path, mut writes) =
                (ProjectPath::new(GameSettings::DEFAULT_SCENE)?, Writes::default());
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
        self.pinned.as_ref().map_or_else(|| self.shared_scene(), |it| Ok(locked(it).clone()))
    }

    /// The scene of the handles that are not pinned.
    pub fn shared_scene(&self) -> Result<ProjectPath> {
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
    /// Once it has committed anything, it cannot be run again.
    pub has_committed: AtomicBool,
}

impl<'a> Call<'a> {
    pub fn new(
        bench: &'a Workbench,
        actor: Actor,
        member: Option<Agent>,
        client: &'a dyn Client,
    ) -> Self {
        let (project, has_committed) = (&bench.project, false.into());
        Self { bench, project, actor, member, client, receipt: None, has_committed }
    }

    pub fn view<T>(&self, read: impl FnOnce(&Studio<'a>) -> Result<T>) -> Result<T> {
        Studio::view(self.project, &self.actor, read)
    }

    pub fn change<T>(&self, edit: impl FnOnce(&mut Studio<'a>) -> Result<T>) -> Result<T> {
        Studio::change(self.project, &self.actor, |studio| {
            let outcome = edit(studio)?;
            self.receipt.iter().cloned().for_each(|(path, text)| studio.also_write(path, text));
            Ok(outcome)
        })
        .inspect(|_| self.has_committed.store(true, Relaxed))
    }

    pub fn change_game<T>(&self, edit: impl FnOnce(&mut Writes) -> Result<T>) -> Result<T> {
        self.bench
            .change_game(|writes| {
                let outcome = edit(writes)?;
                let receipt = self.receipt.clone().filter(|_| !writes.is_empty());
                receipt.into_iter().for_each(|(path, text)| writes.put(path, text));
                Ok(outcome)
            })
            .inspect(|_| self.has_committed.store(true, Relaxed))
    }

    /// The caller's own copy of the game.
    pub fn play(&self) -> Arc<Mutex<Play>> {
        self.bench.memory().plays.entry(self.actor.name().into()).or_default().clone()
    }
}
