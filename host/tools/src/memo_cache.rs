//! Keeps what an audit or a review of a vast level has worked out, for the next one.

use std::sync::Arc;

use playcrew_project::{Project, Result, content_hash};
use playcrew_routes::{Memo, MemoEntries};
use playcrew_scene::ModelFile;

use crate::link_cache::build_time;
use crate::playable::Playable;

const FOLDER: &str = "memo";

/// The memo itself knows the scene and its shapes, part by part.
pub(crate) fn memo_of(level: &Playable, known: MemoEntries) -> Arc<Memo> {
    let is_a_model = |path: &str| {
        path.rsplit_once('.')
            .is_some_and(|it| it.1 == "bin" || ModelFile::EXTENSIONS.contains(&it.1))
    };
    let others =
        level.files().iter().filter(|it| it.0 != level.path() && !is_a_model(it.0.as_str()));
    let others = Vec::from_iter(others.map(|(path, bytes)| (path.as_str(), bytes)));
    Arc::new(Memo::new((env!("CARGO_PKG_VERSION"), others), known))
}

/// Does work with the level's memo and with `given`. A cache that cannot be read or written only
/// costs time.
pub(crate) fn with_memo<T>(
    (project, level): (&Project, &Playable),
    mut given: MemoEntries,
    work: impl FnOnce(&Arc<Memo>) -> Result<T>,
) -> Result<T> {
    let (folder, build) = (project.private_folder(FOLDER).ok(), build_time());
    let name = format!("{}.json", &content_hash(level.path().as_str())[..16]);
    let stored = folder.as_ref().and_then(|it| serde_json::from_slice(&it.read(&name).ok()?).ok());
    if let Some((_, entries)) = stored.filter(|it: &(_, MemoEntries)| Some(it.0) == build) {
        given.extend(entries);
    }
    let memo = memo_of(level, given);
    // Work that was cancelled may have left results that are cut short.
    let result = work(&memo)?;
    let used = Some(memo.take_used()).filter(|it| !it.is_empty());
    if let Some((folder, bytes)) =
        folder.zip(build.zip(used).and_then(|it| serde_json::to_vec(&it).ok()))
    {
        _ = folder.write(name, bytes);
    }
    Ok(result)
}
