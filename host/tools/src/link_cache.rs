//! Keeps the links that a search has found, so that an unchanged level is not searched again.

use std::sync::Arc;
use std::time::SystemTime;

use playcrew_playtest::Playtest;
use playcrew_project::{Progress, Project, Result, content_hash};
use playcrew_routes::Guide;
use playcrew_studio::playtests::content_of;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::playable::Playable;

const FOLDER: &str = "links";
/// A file is named by this many digits of its key, so the folder never has over 256.
const NAME_LENGTH: usize = 2;

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    guide: Guide,
}

/// Tells builds of the program apart, since another may search differently.
pub(crate) fn build_time() -> Option<SystemTime> {
    std::env::current_exe().ok()?.metadata().ok()?.modified().ok()
}

/// A hash of all that a search depends on.
fn key(level: &Playable, playtest: &Playtest) -> Option<String> {
    let config = &playtest.config;
    let settings = json!([
        config.seed,
        config.player,
        config.controls,
        config.goal_radius,
        playtest.seeks_pickups
    ]);
    let all = json!([content_of(level.files()), level.path(), settings, build_time()?]);
    Some(content_hash(all.to_string()))
}

/// Gives a playtest of `level` its links. A cache that cannot be read or written only costs time.
pub(crate) fn find_links(
    project: &Project,
    level: &Playable,
    playtest: &Playtest,
    progress: &dyn Progress,
) -> Result<()> {
    if !playtest.uses_links() {
        return Ok(());
    }
    let Some((key, folder)) = key(level, playtest).zip(project.private_folder(FOLDER).ok()) else {
        return playcrew_search::find_links(playtest, Default::default(), progress);
    };
    let name = format!("{}.json", &key[..NAME_LENGTH]);
    let stored = folder.read(&name).ok().and_then(|it| serde_json::from_slice::<Entry>(&it).ok());
    if let Some(entry) = stored.filter(|it| it.key == key) {
        _ = playtest.guide.set(Arc::new(entry.guide));
        return Ok(());
    }
    playcrew_search::find_links(playtest, Default::default(), progress)?;
    let entry = playtest.guide.get().map(|it| Entry { key, guide: Guide::clone(it) });
    if let Some(bytes) = entry.and_then(|it| serde_json::to_vec(&it).ok()) {
        _ = folder.write(name, bytes);
    }
    Ok(())
}
