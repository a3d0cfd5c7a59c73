//! `playcrew test` and `playcrew check`.

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_project::{Code, Error, Result, TextFile};
use playcrew_sim::{Diagnostic, Testbed, compile};
use serde_json::json;

use crate::cli::{Common, Ending};

fn read(path: &Path) -> Result<TextFile> {
    TextFile::decode(
        path.display(),
        &std::fs::read(path).map_err(|cause| Error::io("read", path.display(), cause))?,
    )
}

#[derive(Args)]
pub struct Check {
    file: PathBuf,
}

impl Check {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let TextFile { name, text } = read(&self.file)?;
        let errors = compile(&text).err().unwrap_or_default();
        let shown = |it: &Diagnostic| {
            let hint = it.hint.as_ref().map(|hint| format!("hint: {hint}\n")).unwrap_or_default();
            format!(
                "{name}:{}:{}: {}: {} [{}]\n{}\n{hint}",
                it.line,
                it.column,
                it.severity,
                it.message,
                it.code,
                it.excerpt(&text)
            )
        };
        common.show(
            json!({"ok": errors.is_empty(), "errors": errors.len(), "diagnostics": errors}),
            || {
                if errors.is_empty() {
                    format!("{name} compiles.")
                } else {
                    errors.iter().map(shown).collect()
                }
            },
        );
        Ok(Ending::failed_if(!errors.is_empty()))
    }
}

#[derive(Args)]
pub struct Test {
    /// Scripts, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Test {
    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in
            self.paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name())
        {
            let entry = entry.map_err(|cause| Code::IoError.error(cause.to_string()))?;
            let is_wanted =
                entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "wander");
            files.extend((is_wanted && entry.path().is_file()).then(|| entry.into_path()));
        }
        if files.is_empty() {
            Err(Code::NotFound.error("there is no .wander file there"))
        } else {
            Ok(files)
        }
    }

    pub fn run(self, common: &Common) -> Result<Ending> {
        // Each has a file, a test's name and its failures.
        let mut results: Vec<(String, String, Vec<String>)> = Vec::new();
        for path in self.files()? {
            let file = path.display().to_string();
            match read(&path).and_then(|script| Testbed::default().run(&script)) {
                Ok(tests) => results.extend(tests.into_iter().map(|it| {
                    (file.clone(), it.name, it.failures.iter().map(ToString::to_string).collect())
                })),
                Err(error) => results.push((file, "compiles".into(), vec![error.to_string()])),
            }
        }
        let failed = results.iter().filter(|(.., failures)| !failures.is_empty()).count();
        let passed = results.len() - failed;
        let tests: Vec<_> = results.iter().map(|(file, name, failures)| json!({"file": file, "name": name, "passed": failures.is_empty(), "failures": failures})).collect();
        common.show(json!({"passed": passed, "failed": failed, "tests": tests}), || {
            let line = |(file, name, failures): &(String, String, Vec<String>)| match failures
                .as_slice()
            {
                [] => format!("ok    {file}: {name}\n"),
                _ => format!(
                    "FAIL  {file}: {name}\n      {}\n",
                    failures.join("\n").replace('\n', "\n      ")
                ),
            };
            format!(
                "{}{passed} passed, {failed} failed",
                results.iter().map(line).collect::<String>()
            )
        });
        Ok(Ending::failed_if(failed > 0))
    }
}
