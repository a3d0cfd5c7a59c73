//! Where Blender is installed, and what it needs there.

use std::env;
use std::path::{Path, PathBuf};

use playcrew_project::numbers_in;

/// The programs in the folders under `parent` whose names start with `Blender`, newest first.
fn versions_in(parent: &Path, program: &str) -> Vec<PathBuf> {
    let names = std::fs::read_dir(parent).into_iter().flatten().flatten().map(|it| it.file_name());
    let mut names = Vec::from_iter(
        names.filter_map(|it| it.into_string().ok()).filter(|it| it.starts_with("Blender")),
    );
    names.sort_by_key(|it| std::cmp::Reverse(numbers_in(it)));
    names.iter().map(|it| parent.join(it).join(program)).collect()
}

/// Where the installers of Windows and macOS, and Steam, put Blender.
pub fn usual_places() -> Vec<PathBuf> {
    let under =
        |variable: &str, folder: &str| Some(Path::new(&env::var_os(variable)?).join(folder));
    let windows = [
        under("ProgramFiles", "Blender Foundation"),
        under("ProgramFiles(x86)", "Steam/steamapps/common"),
    ];
    let macos = [Some("/Applications".into()), under("HOME", "Applications")];
    let windows = windows.into_iter().flatten().flat_map(|it| versions_in(&it, "blender.exe"));
    let macos =
        macos.into_iter().flatten().flat_map(|it| versions_in(&it, "Contents/MacOS/Blender"));
    windows.chain(macos).collect()
}

/// A packaged Blender takes the first Python on the path for its own, and obeys Python's variables.
/// So the folder that it is installed in comes first, and those variables are empty.
pub fn python_environment(program: &Path) -> Vec<(String, PathBuf)> {
    let own = program.canonicalize().ok().and_then(|it| Some(it.parent()?.to_owned()));
    let system = Some(PathBuf::from("/usr/bin")).filter(|it| it.is_dir());
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::join_paths(own.into_iter().chain(system).chain(env::split_paths(&path)));
    let cleared = ["PYTHONHOME", "PYTHONPATH"].map(|it| (it.into(), PathBuf::new()));
    cleared.into_iter().chain(folders.ok().map(|it| ("PATH".into(), it.into()))).collect()
}

/// The program and what it was installed with, but never a whole folder of the user's.
pub fn files(program: &Path) -> Vec<PathBuf> {
    let Ok(program) = program.canonicalize() else { return Vec::new() };
    let folder = program.parent().unwrap_or(&program);
    // A downloaded Blender has a folder named after its version. A packaged one is in `bin`,
    // beside `lib` and `share`.
    let is_versioned = |it: &PathBuf| it.join("scripts").is_dir() && it.join("datafiles").is_dir();
    let beside = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut files = Vec::from_iter(beside.filter(is_versioned));
    files.extend(["blender", "lib", "../lib", "../share/blender"].map(|it| folder.join(it)));
    files.push(program.clone());
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_version_comes_first() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["Blender 4.2", "Blender 4.10", "Blender 3.6", "Other 9"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        let newest_first = ["Blender 4.10", "Blender 4.2", "Blender 3.6"];
        assert_eq!(
            versions_in(folder.path(), "blender.exe"),
            newest_first.map(|it| folder.path().join(it).join("blender.exe"))
        );
    }
}
