//! Bots in Python and JavaScript, which are built into one component with their interpreter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use playcrew_project::{Code, Error, Project, ProjectPath, Result, child};
use playcrew_sandbox::build::Output;

use super::sdk::{self, SDK};

const OUTPUT: &str = "bot.wasm";

pub struct Interpreter {
    /// The file that has the bot.
    pub source: &'static str,
    starter: &'static str,
    /// A file that leads the bot and its author's editor to the SDK.
    pointer: (&'static str, &'static str),
    suffix: &'static str,
    program: &'static str,
    installing: &'static str,
    /// Adds the arguments that build the bot in this folder.
    build: fn(&mut Command, &str),
    /// The arguments that write the types of the WIT, before the folder for them.
    types: (&'static [&'static str], &'static str),
}

pub const PYTHON: Interpreter = Interpreter {
    source: "bot.py",
    starter: include_str!("../../../../policies/examples/completionist/bot.py"),
    pointer: ("pyproject.toml", include_str!("pyproject.toml.in")),
    suffix: ".py",
    program: "componentize-py",
    installing: "install it with `pip install componentize-py`",
    build: |command, folder| {
        command.args(["--quiet", "-d", &format!("{SDK}/wit"), "-w", "bot", "componentize"]);
        command.args(["-p", folder, "-p", &format!("{SDK}/guest-sdk/python")]);
        command.args(["--stub-wasi", "playcrew_exports"]);
    },
    types: (&["--quiet", "-d", ".playcrew/sdk/wit", "-w", "bot", "bindings"], "python-types"),
};

pub const JAVASCRIPT: Interpreter = Interpreter {
    source: "bot.js",
    starter: include_str!("../../../../policies/examples/completionist/bot.js"),
    pointer: ("playcrew.js", "export * from \"../../.playcrew/sdk/guest-sdk/js/playcrew.js\";\n"),
    suffix: ".js",
    program: if cfg!(windows) { "jco.cmd" } else { "jco" },
    installing: "install it with `npm install --global @bytecodealliance/jco`",
    build: |command, _| {
        command.args(["componentize", JS_ENTRY, "-w", &format!("{SDK}/wit"), "-n", "bot"]);
        command.args(["--bundle", "--bundle-config", &format!("{SDK}/guest-sdk/js/bundling.mjs")]);
        command.args(["--disable", "all"]);
    },
    types: (
        &["guest-types", ".playcrew/sdk/wit", "-n", "bot", "--quiet", "-o"],
        "guest-sdk/js/types",
    ),
};
const JS_ENTRY: &str = "entry.js";

fn js_entry(folder: &str) -> String {
    let path = serde_json::json!(format!("./{folder}/{}", JAVASCRIPT.source));
    format!(
        "import Bot from {path};\nimport {{ exportsOf }} from \"./{SDK}/guest-sdk/js/exports.js\";\n\
        export const {{ describe, start, decide, finish, save, restore }} = exportsOf(Bot);\n"
    )
}

impl Interpreter {
    /// The files of a new bot. The source comes first.
    pub fn starter(&self) -> Vec<(&'static str, String)> {
        vec![(self.source, self.starter.into()), (self.pointer.0, self.pointer.1.into())]
    }

    /// Playcrew's wheel puts its program beside those of its extras, in a folder that may not be on
    /// the path.
    fn command(&self, folder: &Path) -> Command {
        let beside = std::env::current_exe().map(|it| it.with_file_name(self.program));
        let mut command = child::command(
            beside.ok().filter(|it| it.is_file()).unwrap_or(PathBuf::from(self.program)),
        );
        command.current_dir(folder);
        command
    }

    /// Copies the sources and the SDK to a new folder. The build runs the bot's top level, which
    /// can then read no other file of the project.
    fn stage(&self, project: &Project, folder: &str) -> Result<tempfile::TempDir> {
        let mut files = Vec::from_iter(sdk::files().map(|(path, bytes)| (path, bytes.to_vec())));
        files.push((JS_ENTRY.into(), js_entry(folder).into()));
        for path in project.search(self.suffix) {
            if path.starts_with(&format!("{folder}/")) {
                let text = project.read_text(&ProjectPath::new(&path)?)?.map(|it| it.text);
                files.push((path, text.unwrap_or_default().into()));
            }
        }
        let copy = || {
            let stage = tempfile::tempdir()?;
            for (path, bytes) in files {
                let path = stage.path().join(path);
                fs::create_dir_all(path.parent().unwrap_or(stage.path()))?;
                fs::write(path, bytes)?;
            }
            Ok(stage)
        };
        copy().map_err(|cause| Error::io("copy", folder, cause))
    }

    /// Puts the types of the WIT beside the SDK, for editors and type checkers.
    fn write_types(&self, project: &Project, stage: &Path) -> Result<()> {
        let (arguments, folder) = self.types;
        self.run(self.command(stage).args(arguments).arg("types"), Output::Kept)?;
        let written = Project::open(&stage.join("types"))?;
        project.change(|writes| {
            for path in written.search("") {
                let bytes = written.read(&ProjectPath::new(&path)?)?.unwrap_or_default();
                writes.put(ProjectPath::new(format!("{SDK}/{folder}/{path}"))?, bytes);
            }
            Ok(())
        })
    }

    fn run(&self, command: &mut Command, output: Output) -> Result<()> {
        output
            .run(command, self.installing)
            .map_err(|cause| Code::CompileError.error(cause.to_string()))
    }

    pub fn build(&self, project: &Project, folder: &str, output: Output) -> Result<Vec<u8>> {
        let stage = self.stage(project, folder)?;
        self.write_types(project, stage.path())?;
        let mut command = self.command(stage.path());
        (self.build)(&mut command, folder);
        self.run(command.args(["-o", OUTPUT]), output)?;
        fs::read(stage.path().join(OUTPUT))
            .map_err(|cause| Error::io("read", "the built bot", cause))
    }
}
