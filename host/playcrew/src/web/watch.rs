//! Notices changes to the project's files, whoever made them, and tells the open pages.
//!
//! It polls. That works on every file system, and needs no watch for each of a project's folders.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream;
use playcrew_project::Project;
use walkdir::{DirEntry, WalkDir};

use super::panel::{Panel, Shared};
use crate::studio::run::NOT_GAME_FOLDERS;

const STUDIO_FOLDERS: [&str; 4] = ["agents", "studio", "policies", playcrew_scene::history::FOLDER];
const PERIOD: Duration = Duration::from_millis(250);
/// However large the project, looking takes no more than a tenth of one core.
const REST_FACTOR: u32 = 10;
const MAX_FILES: usize = 100_000;
const LEAST_EVENT_GAP: Duration = Duration::from_millis(50);

fn stamp(entries: impl Iterator<Item = walkdir::Result<DirEntry>>) -> u64 {
    let one = |entry: DirEntry| {
        let (about, mut hasher) = (entry.path().metadata().ok(), DefaultHasher::new());
        (entry.path(), about.map(|it| (it.len(), it.modified().ok()))).hash(&mut hasher);
        hasher.finish()
    };
    entries.take(MAX_FILES).flatten().map(one).fold(0, u64::wrapping_add)
}

/// Changes with any file that the scene could be made from.
pub fn game_stamp(project: &Project) -> u64 {
    let is_of_game = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_studio = entry.depth() == 1 && STUDIO_FOLDERS.contains(&&*name);
        !(name.starts_with('.') || is_studio || NOT_GAME_FOLDERS.contains(&&*name))
    };
    let entries = WalkDir::new(project.root()).min_depth(1).into_iter().filter_entry(is_of_game);
    stamp(entries.filter(|it| !it.as_ref().is_ok_and(|it| it.file_type().is_dir())))
}

fn studio_stamp(root: &Path) -> u64 {
    stamp(STUDIO_FOLDERS.iter().flat_map(|folder| WalkDir::new(root.join(folder)).max_depth(2)))
}

/// Never returns.
pub fn follow(panel: &Panel) {
    let (project, mut last) = (&panel.bench.project, None);
    loop {
        let began = Instant::now();
        let is_watched = panel.changes.receiver_count() > 0;
        let now = is_watched.then(|| (studio_stamp(project.root()), game_stamp(project)));
        if std::mem::replace(&mut last, now) != now {
            panel.tell();
        }
        std::thread::sleep(PERIOD.max(began.elapsed() * REST_FACTOR));
    }
}

/// An event says only that the page should be fetched again, so none can be missed or misapplied.
pub async fn events(State(panel): Shared) -> impl IntoResponse {
    let mut changes = panel.changes.subscribe();
    changes.mark_changed();
    let events = stream::unfold(changes, async |mut changes| {
        tokio::time::sleep(LEAST_EVENT_GAP).await;
        changes.changed().await.ok()?;
        Some((Ok::<_, Infallible>(Event::default().data("changed")), changes))
    });
    Sse::new(events).keep_alive(KeepAlive::default())
}
