//! A project's own guests, from starter source to a component that is installed.

mod interpreted;
mod rust;
mod sdk;

use playcrew_project::{Code, Error, Project, ProjectPath, Result, is_reserved_name};
use playcrew_sandbox::build::Output;
use playcrew_sandbox::{Binary, Kind, behavior, loops};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Client;
use crate::compiling::compile_policy;
use crate::embedded::write_new;
use interpreted::{Interpreter, JAVASCRIPT, PYTHON};
use rust::Crate;

const FOLDER: &str = "components";

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    Rust,
    Python,
    Js,
}

/// Returns the new folder, and the file in it to edit.
pub fn scaffold(
    project: &Project,
    (kind, language): (Kind, Language),
    name: &str,
) -> Result<(String, ProjectPath)> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_lowercase())
        && name.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_');
    if !is_plain || name.len() > 64 || is_reserved_name(name) {
        let hint = "use up to 64 small letters, digits and _, starting with a letter, and no name that Windows reserves";
        return Err(Code::InvalidArguments
            .error(format!("`{name}` cannot name a component"))
            .hint(hint));
    }
    let files = match (language, kind) {
        (Language::Rust, _) => rust::starter(kind, name),
        (Language::Python, Kind::Policy) => PYTHON.starter(),
        (Language::Js, Kind::Policy) => JAVASCRIPT.starter(),
        _ => {
            return Err(Code::InvalidArguments
                .error(format!("a {} can be written only in Rust", kind.noun())));
        }
    };
    let folder = format!("{FOLDER}/{name}");
    if Source::read(project, name).is_some() {
        let error = Code::Conflict.error(format!("{folder} is there already"));
        return Err(error.hint("choose another name; nothing was changed"));
    }
    let source = ProjectPath::new(format!("{folder}/{}", files[0].0))?;
    write_new(project, files.into_iter().map(|it| (format!("{folder}/{}", it.0), it.1)).collect())?;
    sdk::write(project).map(|()| (folder, source))
}

enum Toolchain {
    Rust(Crate),
    Interpreter(&'static Interpreter),
}

/// One folder in `components`.
pub struct Source {
    pub name: String,
    folder: String,
    toolchain: Toolchain,
}

impl Source {
    fn read(project: &Project, name: &str) -> Option<Result<Self>> {
        let folder = format!("{FOLDER}/{name}");
        let has = |file: &str| project.exists(&format!("{folder}/{file}"));
        let toolchain = match [&PYTHON, &JAVASCRIPT].into_iter().find(|it| has(it.source)) {
            _ if has(rust::MANIFEST) => Crate::read(project, &folder).map(Toolchain::Rust),
            found => Ok(Toolchain::Interpreter(found?)),
        };
        Some(toolchain.map(|toolchain| Self { name: name.into(), folder, toolchain }))
    }

    /// The named ones, else all. With `only`, the other kinds are left out.
    pub fn find(project: &Project, named: &[String], only: Option<Kind>) -> Result<Vec<Self>> {
        let names = project.list(FOLDER, "")?;
        let wanted = names.iter().filter(|name| named.is_empty() || named.contains(name));
        let mut all =
            wanted.filter_map(|it| Self::read(project, it)).collect::<Result<Vec<_>>>()?;
        all.retain(|it| only.is_none_or(|kind| kind == it.kind()));
        let what = only.map_or("component", Kind::noun);
        if let Some(unknown) = named.iter().find(|name| all.iter().all(|it| it.name != **name)) {
            return Err(Error::unknown(what, unknown, names.iter().filter(|it| *it != unknown)));
        } else if all.is_empty() {
            return Err(Code::NotFound
                .error(format!("there is no {what} in {FOLDER}/"))
                .hint("start one with `playcrew component new`"));
        }
        Ok(all)
    }

    pub fn kind(&self) -> Kind {
        match &self.toolchain {
            Toolchain::Rust(it) => it.kind,
            Toolchain::Interpreter(_) => Kind::Policy,
        }
    }

    pub fn main_file(&self) -> Result<ProjectPath> {
        let file = match &self.toolchain {
            Toolchain::Rust(_) => "src/lib.rs",
            Toolchain::Interpreter(it) => it.source,
        };
        ProjectPath::new(format!("{}/{file}", self.folder))
    }

    /// Builds it, checks it, and puts it where its kind is looked for.
    pub fn install(
        &self,
        project: &Project,
        output: Output,
        client: &dyn Client,
    ) -> Result<ProjectPath> {
        let (Self { name, folder, toolchain }, kind) = (self, self.kind());
        sdk::write(project)?;
        let bytes = match toolchain {
            Toolchain::Rust(it) => it.build(project, folder, output),
            Toolchain::Interpreter(it) => it.build(project, folder, output),
        };
        let (bytes, path) = (bytes.map_err(|error| error.at(folder))?, kind.path(name)?);
        let binary = Binary::of_file(name, &path, bytes.as_slice().into())?;
        match kind {
            Kind::Policy => compile_policy(&binary, client),
            Kind::Behavior => behavior::Component::load(&binary).map(drop),
            Kind::LoopTemplate => loops::Component::load(&binary).map(drop),
        }?;
        project.change(|writes| {
            writes.put(path.clone(), bytes);
            Ok(path)
        })
    }
}
