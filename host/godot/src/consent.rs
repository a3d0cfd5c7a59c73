//! Which games this user lets run. A game is code with no sandbox, so the list is kept in the
//! user's own folder, where no project can add to it.

use std::path::{Path, PathBuf};

use playcrew_project::{Code, Error, Result, content_hash};

fn record(game: &Path) -> Result<PathBuf> {
    let folder =
        dirs::config_dir().ok_or_else(|| Code::NotFound.error("the user has no home folder"))?;
    Ok(folder.join("playcrew/godot-games").join(content_hash(game.as_os_str().as_encoded_bytes())))
}

/// `game` is a canonical path.
pub fn grant(game: &Path) -> Result<()> {
    let file = record(game)?;
    let write = || {
        file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::write(&file, game.as_os_str().as_encoded_bytes())
    };
    write().map_err(|cause| Error::io("write", file.display(), cause))
}

pub fn revoke(game: &Path) -> Result<()> {
    let file = record(game)?;
    match std::fs::remove_file(&file) {
        Err(cause) if file.exists() => Err(Error::io("remove", file.display(), cause)),
        _ => Ok(()),
    }
}

pub(crate) fn require(game: &Path) -> Result<()> {
    if record(game)?.is_file() {
        return Ok(());
    }
    let error = Code::PermissionDenied
        .error(format!("you have not allowed the Godot game in {} to run", game.display()));
    Err(error.hint(
        "its scripts can do all that you can; if you trust it, run `playcrew allow` with its folder",
    ))
}
