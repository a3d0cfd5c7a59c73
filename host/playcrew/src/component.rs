//! `playcrew component`: the user's own guests, from a starter crate to a file in the project.

use clap::{Subcommand, ValueEnum};
use include_dir::{Dir, include_dir};
use playcrew_project::{Code, Error, Project, ProjectPath, Result, is_reserved_name};
use playcrew_sandbox::{Binary, Kind, behavior, build, loops, policy};
use playcrew_studio::Actor;
use playcrew_tools::Unattended;
use serde_json::{Value as Json, json};

use crate::cli::{Common, Ending};
use crate::init::{files_of, write_new};
use crate::terminal::table;

const CRATES: &str = "components";
/// The SDK is written here, so that a guest is always built for the program that will load it.
const SDK: &str = ".playcrew/sdk";
static SDK_SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/src");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../wit");

#[derive(Subcommand)]
pub enum Component {
    /// Start a Rust crate in components/NAME
    New { kind: World, name: String },
    /// Build the crates in components/, and install them in the project
    Build {
        /// Only these
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
    /// List what can be loaded, and what is broken
    List,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum World {
    Policy,
    Behavior,
    Loop,
}

impl Component {
    pub fn run(self, common: &Common) -> Result<Ending> {
        let bench = common.open()?;
        match self {
            Self::New { kind, name } => {
                scaffold(&bench.project, kind, &name)?;
                let path = format!("{CRATES}/{name}");
                common.show(json!({"path": path}), || {
                    format!(
                        "Made {path}. Edit its src/lib.rs, and then run `playcrew component build`."
                    )
                });
            }
            Self::Build { names } => {
                let installed = crates(&bench.project, names)?
                    .iter()
                    .map(|name| install(&bench.project, name))
                    .collect::<Result<Vec<_>>>()?;
                common.show(json!({"installed": installed}), || {
                    installed.iter().map(|path| format!("Installed {path}\n")).collect()
                });
            }
            Self::List => {
                let listed: Json = bench
                    .call(&Actor::human("user"), "component_list", Json::Null, &Unattended)?
                    .parse()?;
                let row = |it: &Json| {
                    let [kind, name, origin, description] =
                        ["kind", "name", "origin", "description"]
                            .map(|key| it[key].as_str().unwrap_or_default().into());
                    [
                        kind,
                        name,
                        origin,
                        it["error"]
                            .as_str()
                            .map_or(description, |error| format!("broken: {error}")),
                    ]
                };
                common.show(&listed, || {
                    table(
                        ["Kind", "Name", "From", "Description"],
                        listed["components"].as_array().into_iter().flatten().map(row),
                    )
                });
            }
        }
        Ok(Ending::Done)
    }
}

fn write_sdk(project: &Project) -> Result<()> {
    let manifest = (
        "guest-sdk/Cargo.toml".to_owned(),
        include_bytes!("../../../guest-sdk/Cargo.toml").as_slice(),
    );
    let under = |folder: &'static str, root| {
        files_of(root).into_iter().map(move |(path, bytes)| (format!("{folder}/{path}"), bytes))
    };
    project.change(|writes| {
        for (path, bytes) in
            under("guest-sdk/src", &SDK_SOURCE).chain(under("wit", &WIT)).chain([manifest])
        {
            let path = ProjectPath::new(format!("{SDK}/{path}"))?;
            // A file written anew would make cargo build everything again.
            if project.read(&path)?.as_deref() != Some(bytes) {
                writes.put(path, bytes);
            }
        }
        Ok(())
    })
}

fn scaffold(project: &Project, world: World, name: &str) -> Result<()> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_lowercase())
        && name.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_');
    if !is_plain || name.len() > 64 || is_reserved_name(name) {
        let hint = "use up to 64 small letters, digits and _, starting with a letter, and no name that Windows reserves";
        return Err(Code::InvalidArguments
            .error(format!("`{name}` cannot name a component"))
            .hint(hint));
    }
    let (kind, source) = match world {
        World::Policy => (
            "policy",
            include_str!("../../../policies/examples/beeline/src/lib.rs")
                .replace("\"beeline\"", &format!("\"{name}\"")),
        ),
        World::Behavior => {
            ("behavior", include_str!("../../../behaviors/spinner/src/lib.rs").into())
        }
        World::Loop => {
            ("loop", include_str!("../../../policies/examples/worst_persona/src/lib.rs").into())
        }
    };
    let manifest = include_str!("component/manifest.toml")
        .replace("{name}", name)
        .replace("{kind}", kind)
        .replace("{sdk}", SDK);
    write_new(
        project,
        vec![
            (format!("{CRATES}/{name}/Cargo.toml"), manifest),
            (format!("{CRATES}/{name}/src/lib.rs"), source),
        ],
    )?;
    write_sdk(project)
}

/// The named crates, else all.
fn crates(project: &Project, named: Vec<String>) -> Result<Vec<String>> {
    let mut all = project.list(CRATES, "")?;
    all.retain(|name| project.exists(&format!("{CRATES}/{name}/Cargo.toml")));
    match named.iter().find(|name| !all.contains(name)) {
        _ if all.is_empty() => Err(Code::NotFound
            .error(format!("there is no crate in {CRATES}/"))
            .hint("start one with `playcrew component new`")),
        Some(unknown) => Err(Error::unknown("component crate", unknown, all)),
        None => Ok(if named.is_empty() { all } else { named }),
    }
}

fn install(project: &Project, name: &str) -> Result<ProjectPath> {
    let manifest_path = ProjectPath::new(format!("{CRATES}/{name}/Cargo.toml"))?;
    let invalid = |why: String| Code::InvalidFile.error(why).at(&manifest_path);
    let manifest: toml_edit::DocumentMut = project
        .read_text(&manifest_path)?
        .map(|it| it.text)
        .unwrap_or_default()
        .parse()
        .map_err(|cause| invalid(format!("{cause}")))?;
    let text_at = |keys: &[&str]| {
        keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key))?.as_str()
    };
    let kind = match text_at(&["package", "metadata", "playcrew", "kind"])
        .and_then(|word| World::from_str(word, false).ok())
    {
        Some(World::Policy) => Kind::Policy,
        Some(World::Behavior) => Kind::Behavior,
        Some(World::Loop) => Kind::LoopTemplate,
        None => {
            return Err(invalid(
                "`package.metadata.playcrew.kind` must be policy, behavior or loop".into(),
            ));
        }
    };
    write_sdk(project)?;
    let root = std::path::absolute(project.root())
        .map_err(|cause| Error::io("find", project.root().display(), cause))?;
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .and_then(|it| std::path::absolute(it).ok())
        .unwrap_or(root.join(".playcrew/target"));
    let module = text_at(&["package", "name"]).unwrap_or(name).replace('-', "_");
    let built = build::compile(&root.join(manifest_path.folder()), &target)
        .and_then(|modules| build::component(&modules, &module));
    let (bytes, path) = (
        built.map_err(|cause| Code::CompileError.error(cause.to_string()))?,
        ProjectPath::new(format!("{}/{name}.wasm", kind.folder()))?,
    );
    let binary = Binary::of_file(name, &path, bytes.as_slice().into())?;
    match kind {
        Kind::Policy => policy::Component::load(&binary).map(drop),
        Kind::Behavior => behavior::Component::load(&binary).map(drop),
        Kind::LoopTemplate => loops::Component::load(&binary).map(drop),
    }?;
    project.change(|writes| {
        writes.put(path.clone(), bytes);
        Ok(path)
    })
}
