//! One call of a tool: who makes it, and how it reads and changes the project.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use playcrew_project::{Project, ProjectPath, Result, Writes, locked};
use playcrew_scene::Editor;
use playcrew_sim::WorldState;
use playcrew_studio::agent::Agent;
use playcrew_studio::{Actor, Studio};

use crate::client::Client;
use crate::live_game::{LiveGame, in_play};
use crate::workbench::Workbench;

pub(crate) struct Call<'a> {
    pub bench: &'a Workbench,
    pub project: &'a Project,
    pub actor: Actor,
    /// `None` for the human.
    pub member: Option<Agent>,
    pub client: &'a dyn Client,
    /// The record of the call's `request_key`. It is saved with each change, so that a killed
    /// process cannot leave one without the other.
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
            if let Some((path, text)) = self.receipt.clone() {
                studio.also_write(path, text);
            }
            Ok(outcome)
        })
        .inspect(|_| self.has_committed.store(true, Relaxed))
    }

    pub fn change_game<T>(&self, edit: impl FnOnce(&mut Writes) -> Result<T>) -> Result<T> {
        self.bench
            .change_game(|writes| {
                let outcome = edit(writes)?;
                if let Some((path, text)) = self.receipt.clone()
                    && !writes.is_empty()
                {
                    writes.put(path, text);
                }
                Ok(outcome)
            })
            .inspect(|_| self.has_committed.store(true, Relaxed))
    }

    /// The caller's own copy of the game.
    pub fn live_game(&self) -> Arc<Mutex<LiveGame>> {
        self.bench.live_game(&self.actor)
    }

    /// The scene as this caller sees it: live in play, else as it is stored.
    pub fn current_scene(&self) -> Result<Editor> {
        let live = locked(&self.live_game()).editor();
        live.map_or_else(|| Editor::open(self.bench.scene()?), Ok)
    }

    /// As [`current_scene`](Self::current_scene), with physics.
    pub fn state(&self) -> Result<WorldState> {
        let live = locked(&self.live_game()).world().map(|world| world.state.clone());
        live.map_or_else(|| self.bench.level().map(|level| level.state), Ok)
    }

    pub fn require_editing(&self, action: &str) -> Result<()> {
        if locked(&self.live_game()).world().is_some() { Err(in_play(action)) } else { Ok(()) }
    }
}
