//! Hashes of the names, sizes and times of a project's files, which change when a file does.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use playcrew_project::Project;
use playcrew_tools::NOT_GAME_FOLDERS;
use walkdir::{DirEntry, WalkDir};

const STUDIO_FOLDERS: [&str; 4] = ["agents", "studio", "policies", playcrew_scene::history::FOLDER];

const MAX_FILES: usize = 100_000;

fn hash_entries(entries: impl Iterator<Item = walkdir::Result<DirEntry>>) -> u64 {
    let one = |entry: DirEntry| {
        let (about, mut hasher) = (entry.path().metadata().ok(), DefaultHasher::new());
        (entry.path(), about.map(|it| (it.len(), it.modified().ok()))).hash(&mut hasher);
        hasher.finish()
    };
    entries.take(MAX_FILES).flatten().map(one).fold(0, u64::wrapping_add)
}

/// Changes with any file that the scene could be made from.
pub fn of_game(project: &Project) -> u64 {
    let is_of_game = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_studio = entry.depth() == 1 && STUDIO_FOLDERS.contains(&&*name);
        !(name.starts_with('.') || is_studio || NOT_GAME_FOLDERS.contains(&&*name))
    };
    let entries = WalkDir::new(project.root()).min_depth(1).into_iter().filter_entry(is_of_game);
    hash_entries(entries.filter(|it| !it.as_ref().is_ok_and(|it| it.file_type().is_dir())))
}

pub fn of_studio(root: &Path) -> u64 {
    hash_entries(
        STUDIO_FOLDERS.iter().flat_map(|folder| WalkDir::new(root.join(folder)).max_depth(2)),
    )
}
