//! An open project, with the state that lives only in memory.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

pub use playcrew_project::locked;
use playcrew_project::{Code, Project, ProjectPath, Result, Writes};
use playcrew_scene::history::Entry;
use playcrew_scene::{GameSettings, Inputs, SceneFile};
use playcrew_sim::Level;
use playcrew_studio::Actor;

use crate::live_game::LiveGame;
use crate::new_scene::new_scene;
use crate::playable::Playable;
use crate::presence::{Presence, PresenceStatus};

/// Folders that no game or studio reads, and that can be very large.
pub const NOT_GAME_FOLDERS: [&str; 3] = [".git", "target", "node_modules"];
/// This file names the scene that a server last had open.
const OPEN_SCENE: &str = ".playcrew/open-scene";

#[derive(Default)]
pub(crate) struct Memory {
    /// `None` follows the project's start scene.
    scene: Option<ProjectPath>,
    /// Whether the open scene is written to [`OPEN_SCENE`], for the next server to start with.
    remembers_scene: bool,
    /// A scene that `scene_new` had to find a name for, which `scene_save` may move.
    pub unnamed: Option<ProjectPath>,
    /// A default scene that is in memory until it is first edited.
    provisional: Option<ProjectPath>,
    presence: HashMap<String, Presence>,
    live_games: HashMap<String, Arc<Mutex<LiveGame>>>,
}

/// A clone is another handle on the same project and memory.
#[derive(Clone)]
pub struct Workbench {
    pub project: Project,
    /// If false, edits to the game stay in this process's memory.
    pub saves: bool,
    memory: Arc<Mutex<Memory>>,
    /// The scene that this handle stays on, whichever scene the others open.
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

    /// From now on, the open scene is remembered across restarts. Unless a scene was named, this
    /// reopens the remembered one, and returns it.
    pub fn resume(&self) -> Result<Option<ProjectPath>> {
        let stored = self.project.read_text(&ProjectPath::new(OPEN_SCENE)?)?;
        let last_open = stored.and_then(|it| ProjectPath::new(it.text).ok());
        let named = self.memory().scene.clone();
        let last_open = last_open.filter(|it| named.is_none() && self.project.exists(it.as_str()));
        self.memory().remembers_scene = true;
        named
            .or(last_open.clone())
            .map_or(Ok(()), |scene| self.switch_scene(scene))
            .map(|()| last_open)
    }

    /// Opens another scene, for every handle that is not pinned and for this one.
    pub(crate) fn switch_scene(&self, scene: ProjectPath) -> Result<()> {
        self.change_game(|writes| {
            let mut memory = self.memory();
            if memory.remembers_scene {
                writes.put(ProjectPath::new(OPEN_SCENE)?, scene.as_str());
            }
            if let Some(pinned) = &self.pinned {
                *locked(pinned) = scene.clone();
            }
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

    /// If the project has no scene, holds a default one in memory, so that an agent can begin in an
    /// empty folder.
    pub fn provide_scene(&self) -> Result<()> {
        if self.scene_path().is_err_and(|error| error.code == Code::NotFound) {
            let (path, mut writes) =
                (ProjectPath::new(GameSettings::DEFAULT_SCENE)?, Writes::default());
            writes.put(path.clone(), new_scene("Untitled", false));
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

    pub fn is_for_godot(&self) -> Result<bool> {
        let read = || playcrew_godot::Settings::read(&mut Inputs::new(&self.project));
        Ok(self.project.view(read)?.is_some())
    }

    /// The level that bots play. Starting Godot takes a while, so that is done outside the lock.
    pub fn playable(&self) -> Result<Playable> {
        match self.is_for_godot()? {
            true => Playable::read(Inputs::new(&self.project), || self.scene_path()),
            false => Ok(Playable::Own(self.level()?.into())),
        }
    }

    pub fn presence(&self, member: &str) -> Presence {
        let presence = self.memory().presence.get(member).cloned();
        presence.filter(|it| it.holds_at(Instant::now())).unwrap_or_default()
    }

    pub(crate) fn renew_presence(&self, member: &str) {
        self.memory().presence.get_mut(member).into_iter().for_each(Presence::renew);
    }

    pub fn set_presence(&self, member: &str, status: PresenceStatus, activity: &str) {
        self.memory().presence.insert(member.into(), Presence::new(status, activity));
    }

    /// An actor's own copy of the game.
    pub(crate) fn live_game(&self, actor: &Actor) -> Arc<Mutex<LiveGame>> {
        self.memory().live_games.entry(actor.name().into()).or_default().clone()
    }

    /// Ends the game that an actor has left running, so that its next edits go to the stored scene.
    pub fn end_play(&self, actor: &Actor) {
        self.memory().live_games.remove(actor.name());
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
