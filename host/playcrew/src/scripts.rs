//! `playcrew check`, `test` and `compile`.

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_project::{Code, Error, Project, Result, TextFile};
use playcrew_scene::Inputs;
use playcrew_sim::{Testbed, wander};
use playcrew_tools::ScriptCheck;
use serde::Serialize;
use serde_json::json;

use crate::common::{Common, Exit};

fn read(path: &Path) -> Result<TextFile> {
    TextFile::decode(
        path.display(),
        &std::fs::read(path).map_err(|cause| Error::io("read", path.display(), cause))?,
    )
}

#[derive(Args)]
pub struct Check {
    file: PathBuf,
    /// Print the script tidily laid out, with its comments
    #[arg(long)]
    format: bool,
    /// Print the WebAssembly that it compiles to, as text
    #[arg(long)]
    disassemble: bool,
}

impl Check {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (TextFile { name, text }, project) =
            (read(&self.file)?, Project::open(&common.project_of(&self.file))?);
        let script_check =
            ScriptCheck::of(&text, &mut Inputs::new(&project), self.format, self.disassemble);
        let diagnostics: String =
            script_check.diagnostics.iter().map(|it| it.render(&name) + "\n").collect();
        let output: String = script_check
            .formatted
            .iter()
            .chain(&script_check.bytecode)
            .map(String::as_str)
            .collect();
        // The formatted script or the WebAssembly gets standard output to itself, so that it can be
        // piped to a file.
        let has_output = script_check.formatted.is_some() || script_check.bytecode.is_some();
        if has_output && !common.json && !diagnostics.is_empty() {
            print_err!("{}", diagnostics.trim_end());
        }
        common.show(&script_check, || {
            if has_output {
                output
            } else {
                format!("{diagnostics}{name}: {}", script_check.tally())
            }
        });
        Ok(Exit::failed_if(!script_check.ok))
    }
}

#[derive(Args)]
pub struct Compile {
    file: PathBuf,
    /// The component to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Compile {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (TextFile { name, text }, project) =
            (read(&self.file)?, Project::open(&common.project_of(&self.file))?);
        if self
            .output
            .canonicalize()
            .is_ok_and(|output| self.file.canonicalize().is_ok_and(|file| file == output))
        {
            return Ok(Exit::UsageError(
                Code::InvalidArguments
                    .error("that would overwrite the script")
                    .hint("name a .wasm file"),
            ));
        }
        let compiled = wander::compile(&text, &mut Inputs::new(&project));
        if compiled.program.is_some() {
            for warning in &compiled.diagnostics {
                print_err!("{}", warning.render(&name));
            }
        }
        let component = wander::stand_alone(&wander::program_of(compiled, |line, column| {
            format!("{name}:{line}:{column}")
        })?);
        let written = self
            .output
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&self.output, &component));
        written.map_err(|cause| Error::io("write", self.output.display(), cause))?;
        common
            .show(json!({"path": self.output.to_string_lossy(), "bytes": component.len()}), || {
                format!("Wrote {}.", self.output.display())
            });
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Test {
    /// Scripts, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the tests whose names contain this
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT")]
    filter: String,
}

#[derive(Serialize)]
struct Outcome {
    file: String,
    name: String,
    passed: bool,
    failures: Vec<String>,
    logs: Vec<String>,
}

impl Outcome {
    fn text(&self) -> String {
        let details = self
            .failures
            .iter()
            .chain(&self.logs)
            .filter(|_| !self.passed)
            .flat_map(|it| it.lines());
        let details: String = details.map(|line| format!("      {line}\n")).collect();
        format!(
            "{}  {}: {}\n{details}",
            if self.passed { "ok  " } else { "FAIL" },
            self.file,
            self.name
        )
    }
}

fn scripts_in(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let entry = entry.map_err(|cause| Code::IoError.error(cause.to_string()))?;
        let is_wanted =
            entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "wander");
        if is_wanted && entry.path().is_file() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        Err(Code::NotFound.error(format!("there is no .wander file in {}", path.display())))
    } else {
        Ok(files)
    }
}

impl Test {
    fn outcomes(&self, path: &Path, project: &Project) -> Vec<Outcome> {
        let (file, testbed) = (
            path.display().to_string(),
            Testbed { filter: self.filter.clone(), ..Testbed::default() },
        );
        let outcome = |name, failures: Vec<String>, logs| Outcome {
            file: file.clone(),
            name,
            passed: failures.is_empty(),
            failures,
            logs,
        };
        let lines = |messages: Vec<playcrew_game::Message>| {
            messages.iter().map(ToString::to_string).collect()
        };
        match read(path).and_then(|script| testbed.run(&script, &mut Inputs::new(project))) {
            Ok(tests) => tests
                .into_iter()
                .map(|it| outcome(it.name, lines(it.failures), lines(it.logs)))
                .collect(),
            Err(error) => vec![outcome("compiles".into(), vec![error.to_string()], Vec::new())],
        }
    }

    pub fn run(self, common: &Common) -> Result<Exit> {
        let mut tests = Vec::new();
        for path in &self.paths {
            let (files, project) = (scripts_in(path)?, Project::open(&common.project_of(path))?);
            tests.extend(files.iter().flat_map(|file| self.outcomes(file, &project)));
        }
        let passed = tests.iter().filter(|it| it.passed).count();
        let failed = tests.len() - passed;
        common.show(json!({"passed": passed, "failed": failed, "tests": tests}), || {
            format!(
                "{}{passed} passed, {failed} failed",
                tests.iter().map(Outcome::text).collect::<String>()
            )
        });
        Ok(Exit::failed_if(failed > 0))
    }
}
