//! Finds Godot 4.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use playcrew_project::{Code, Result, child, numbers_in};

const VARIABLE: &str = "PLAYCREW_GODOT";
/// The bridge uses typed dictionaries, which came in this version.
const OLDEST: [u64; 2] = [4, 4];

#[derive(Clone)]
pub struct Program {
    path: PathBuf,
    pub version: String,
}

/// What is named like Godot in these folders, the highest version first.
fn candidates_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|it| it.file_name().into_string().ok());
    let is_godot = |name: &String| {
        let name = name.to_lowercase();
        let name = name.trim_end_matches(".exe").trim_end_matches(".app");
        ["godot", "godot4", "godot-mono", "godot_mono", "org.godotengine.godot"].contains(&name)
            || name.starts_with("godot_v4") && !name.ends_with(".zip")
    };
    let mut names = Vec::from_iter(names.filter(is_godot));
    names.sort_by_key(|it| std::cmp::Reverse(numbers_in(it)));
    let program = |name: &String| match name.ends_with(".app") {
        true => folder.join(name).join("Contents/MacOS/Godot"),
        false => folder.join(name),
    };
    names.iter().map(program).filter(|it| it.is_file()).collect()
}

/// The path, and then the folders where installers and Steam put Godot.
fn candidates() -> Vec<PathBuf> {
    let under =
        |variable: &str, folder: &str| Some(Path::new(&env::var_os(variable)?).join(folder));
    let usual = [
        Some("/Applications".into()),
        under("HOME", "Applications"),
        under("HOME", ".local/bin"),
        under("HOME", ".local/share/Steam/steamapps/common/Godot Engine"),
        under("ProgramFiles", "Godot"),
        under("ProgramFiles(x86)", "Steam/steamapps/common/Godot Engine"),
        under("LOCALAPPDATA", "Microsoft/WinGet/Links"),
    ];
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|it| it.is_absolute());
    folders.chain(usual.into_iter().flatten()).flat_map(|it| candidates_in(&it)).collect()
}

impl Program {
    fn at(path: PathBuf) -> Option<Self> {
        let mut command = child::command(&path);
        let output =
            command.args(["--headless", "--version"]).stdin(Stdio::null()).output().ok()?;
        let version = String::from_utf8_lossy(&output.stdout).lines().last()?.trim().to_owned();
        Some(Self { path, version })
    }

    fn is_suitable(&self) -> bool {
        let numbers = self.version.split('.').map_while(|it| it.parse::<u64>().ok());
        Vec::from_iter(numbers).as_slice() >= OLDEST.as_slice()
    }

    pub fn find() -> Result<Self> {
        let named = env::var_os(VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let paths = named.clone().map_or_else(candidates, |it| vec![it]);
        let mut too_old = None;
        for program in paths.into_iter().filter_map(Self::at) {
            if program.is_suitable() {
                return Ok(program);
            }
            too_old = Some(program);
        }
        let why = match (too_old, named) {
            (Some(it), _) => format!("{} is version {}", it.path.display(), it.version),
            (None, Some(it)) => format!("{VARIABLE} names {}, which is no program", it.display()),
            (None, None) => "Godot is not on the path, or in its usual folders".into(),
        };
        let [major, minor] = OLDEST;
        let hint = format!("install Godot {major}.{minor} or later, or name it in {VARIABLE}");
        Err(Code::NotFound.error(why).hint(hint))
    }

    pub fn runs_c_sharp(&self) -> bool {
        self.version.contains(".mono")
    }

    /// A command for the game in `game`, which keeps `user://` and the editor's settings in `home`.
    pub fn command(&self, game: &Path, home: &Path) -> Command {
        let mut command = child::command(&self.path);
        for variable in ["HOME", "APPDATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"] {
            command.env(variable, home);
        }
        let display_key = dirs::home_dir().map(|it| it.join(".Xauthority"));
        if let (None, Some(key)) = (env::var_os("XAUTHORITY"), display_key) {
            command.env("XAUTHORITY", key);
        }
        command.arg("--path").arg(game);
        command
    }
}
