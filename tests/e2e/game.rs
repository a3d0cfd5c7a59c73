//! A project in a temporary folder, and the program run on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub const SCENE: &str = "scenes/main.sky.json";

/// A project folder, and extra environment variables for its commands.
pub struct Game(TempDir, Vec<(String, String)>);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub fn checkout(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// `PLAYCREW` names another build, such as one that a new test should fail on.
pub fn program() -> PathBuf {
    std::env::var_os("PLAYCREW").map_or(env!("CARGO_BIN_EXE_playcrew").into(), PathBuf::from)
}

fn files_under(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(root)
        .into_iter()
        .map(Result::unwrap)
        .filter(|it| it.file_type().is_file());
    files
        .map(|it| {
            (
                it.path().strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/"),
                fs::read(it.path()).unwrap(),
            )
        })
        .collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}

pub fn block(name: &str, position: [f32; 3], scale: [f32; 3]) -> Json {
    json!({"name": name, "components": {"transform": {"position": position, "scale": scale}, "mesh": {}, "collider": {}}})
}

pub fn with(mut entity: Json, patch: Json) -> Json {
    playcrew_project::json::merge(&mut entity, patch);
    entity
}

pub fn scripted(entity: Json, source: &str) -> Json {
    with(entity, json!({"behaviors": [{"name": "Script", "source": source}]}))
}

pub fn trigger(entity: Json, tag: &str) -> Json {
    with(entity, json!({"tags": [tag], "components": {"collider": {"isTrigger": true}}}))
}

impl Game {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap(), Vec::new())
    }

    pub fn copy_of(folder: impl AsRef<Path>) -> Self {
        let game = Self::empty();
        files_under(&checkout(folder)).iter().for_each(|(path, bytes)| game.write(path, bytes));
        game
    }

    /// A floor 16 m square, with the player at z = 6 and the goal at z = -6.
    pub fn starter() -> Self {
        Self::copy_of("examples/starter")
    }

    /// The starter's player and goal, among these entities.
    pub fn with(entities: Vec<Json>) -> Self {
        let game = Self::starter();
        let mut scene = game.json(SCENE);
        let kept = scene["entities"].as_array_mut().unwrap();
        kept.retain(|it| it.get("tags").is_some());
        kept.extend(entities);
        game.write(SCENE, playcrew_project::json::tidy(scene));
        game
    }

    pub fn set(&mut self, variable: &str, value: impl ToString) {
        self.1.push((variable.into(), value.to_string()));
    }

    pub fn copy_to(&self, folder: &Path) {
        for (path, bytes) in self.files() {
            fs::create_dir_all(folder.join(&path).parent().unwrap()).unwrap();
            fs::write(folder.join(path), bytes).unwrap();
        }
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Json {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// The project's files, except those in `.playcrew`.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(self.root())
            .into_iter()
            .filter(|(path, _)| !path.starts_with(".playcrew/"))
            .collect()
    }

    /// The text of all files under a subfolder of `.playcrew`.
    pub fn private_text(&self, folder: &str) -> String {
        let folder = self.root().join(".playcrew").join(folder);
        let files = if folder.exists() { files_under(&folder) } else { BTreeMap::new() };
        files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(program());
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
        command.args(arguments).current_dir(self.root()).stdin(Stdio::null());
        command
            .env("PLAYCREW_CACHE", scratch.join("cache"))
            .env("PLAYCREW_RENDERER", "none")
            .env_remove("ANTHROPIC_API_KEY")
            .env("CARGO_TARGET_DIR", scratch.join("guests"))
            .envs(self.1.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out, err }
    }

    /// Runs a command line, split at spaces, which must succeed. Returns its standard output.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let Ran { code, out, err } = self.run(&Vec::from_iter(line.split(' ')));
        assert_eq!(code, 0, "{line}: {out}{err}");
        out
    }

    #[track_caller]
    fn answer(&self, tool: &str, arguments: Json, code: i32) -> Json {
        let ran = self.run(&["call", "--json", tool, &arguments.to_string()]);
        assert_eq!(ran.code, code, "{tool} {arguments}: {}{}", ran.out, ran.err);
        serde_json::from_str(&ran.out).unwrap()
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Json) -> Json {
        self.answer(tool, arguments, 0)
    }

    /// Calls a tool that must fail, and returns the error's code, message and hint.
    #[track_caller]
    pub fn refused(&self, tool: &str, arguments: Json) -> String {
        self.answer(tool, arguments, 1).to_string()
    }
}
