//! A project's own Rust guests, from a starter crate to a component that is installed.

use std::path::Path;

use include_dir::{Dir, include_dir};
use playcrew_project::{Code, Error, Project, ProjectPath, Result, Writes, is_reserved_name};
use playcrew_sandbox::build::{self, Output};
use playcrew_sandbox::{Binary, Kind, behavior, loops, policy};

const CRATES: &str = "components";
/// The SDK is written here, so that a guest is always built for the program that will load it.
const SDK: &str = ".playcrew/sdk";
static SDK_SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/src");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../wit");

/// Each kind, with its name in a manifest and its starter source.
const KINDS: [(Kind, &str, &str); 3] = [
    (Kind::Policy, "policy", include_str!("../../../policies/examples/beeline/src/lib.rs")),
    (Kind::Behavior, "behavior", include_str!("../../../behaviors/spinner/src/lib.rs")),
    (
        Kind::LoopTemplate,
        "loop",
        include_str!("../../../policies/examples/worst_persona/src/lib.rs"),
    ),
];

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
            // Rewriting an unchanged file would make cargo build everything again.
            if project.read(&path)?.as_deref() != Some(bytes) {
                writes.put(path, bytes);
            }
        }
        Ok(())
    })
}

/// Returns the new crate's folder.
pub fn scaffold(project: &Project, kind: Kind, name: &str) -> Result<String> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_lowercase())
        && name.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_');
    if !is_plain || name.len() > 64 || is_reserved_name(name) {
        let hint = "use up to 64 small letters, digits and _, starting with a letter, and no name that Windows reserves";
        return Err(Code::InvalidArguments
            .error(format!("`{name}` cannot name a component"))
            .hint(hint));
    }
    let (_, word, starter) =
        KINDS.into_iter().find(|it| it.0 == kind).expect("every kind is listed");
    let manifest = include_str!("crates/manifest.toml")
        .replace("{name}", name)
        .replace("{kind}", word)
        .replace("{sdk}", SDK);
    let (folder, source) =
        (format!("{CRATES}/{name}"), starter.replace("\"beeline\"", &format!("\"{name}\"")));
    write_new(
        project,
        vec![(format!("{folder}/Cargo.toml"), manifest), (format!("{folder}/src/lib.rs"), source)],
    )?;
    write_sdk(project).map(|()| folder)
}

struct Crate {
    name: String,
    kind: Kind,
    /// What cargo calls its output.
    module: String,
}

impl Crate {
    fn read(project: &Project, name: &str) -> Result<Self> {
        let path = ProjectPath::new(format!("{CRATES}/{name}/Cargo.toml"))?;
        let invalid = |why: String| Code::InvalidFile.error(why).at(&path);
        let text = project.read_text(&path)?.map(|it| it.text).unwrap_or_default();
        let manifest: toml_edit::DocumentMut =
            text.parse().map_err(|cause| invalid(format!("{cause}")))?;
        let text_at = |keys: &[&str]| {
            keys.iter().try_fold(manifest.as_item(), |item, key| item.get(key))?.as_str()
        };
        let found = KINDS
            .into_iter()
            .find(|it| Some(it.1) == text_at(&["package", "metadata", "playcrew", "kind"]));
        let (kind, ..) = found.ok_or_else(|| {
            invalid("`package.metadata.playcrew.kind` must be policy, behavior or loop".into())
        })?;
        Ok(Self {
            name: name.into(),
            kind,
            module: text_at(&["package", "name"]).unwrap_or(name).replace('-', "_"),
        })
    }

    fn install(&self, project: &Project, output: Output) -> Result<ProjectPath> {
        let Self { name, kind, module } = self;
        let root = std::path::absolute(project.root())
            .map_err(|cause| Error::io("find", project.root().display(), cause))?;
        let target = std::env::var_os("CARGO_TARGET_DIR")
            .and_then(|it| std::path::absolute(it).ok())
            .unwrap_or(root.join(".playcrew/target"));
        let built = build::compile(&root.join(CRATES).join(name), &target, output)
            .and_then(|modules| build::component(&modules, module));
        let bytes = built.map_err(|cause| Code::CompileError.error(cause.to_string()))?;
        let path = ProjectPath::new(format!("{}/{name}.wasm", kind.folder()))?;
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
}

/// Builds and installs the named crates, else all. With `only`, the other kinds are left out.
pub fn build(
    project: &Project,
    named: &[String],
    only: Option<Kind>,
    output: Output,
) -> Result<Vec<ProjectPath>> {
    let mut names = project.list(CRATES, "")?;
    names.retain(|name| project.exists(&format!("{CRATES}/{name}/Cargo.toml")));
    let wanted = names.iter().filter(|name| named.is_empty() || named.contains(name));
    let mut crates = wanted.map(|name| Crate::read(project, name)).collect::<Result<Vec<_>>>()?;
    crates.retain(|it| only.is_none_or(|kind| kind == it.kind));
    let what = only.map_or("crate".into(), |kind| format!("{} crate", kind.noun()));
    if let Some(unknown) = named.iter().find(|name| crates.iter().all(|it| it.name != **name)) {
        return Err(Error::unknown(&what, unknown, names.iter().filter(|it| *it != unknown)));
    } else if crates.is_empty() {
        return Err(Code::NotFound
            .error(format!("there is no {what} in {CRATES}/"))
            .hint("start one with `playcrew component new`"));
    }
    write_sdk(project)?;
    crates.iter().map(|it| it.install(project, output)).collect()
}

/// Every file under an embedded folder, by its path from there.
pub fn files_of(root: &'static Dir) -> Vec<(String, &'static [u8])> {
    let (mut files, mut waiting) = (Vec::new(), vec![root]);
    while let Some(folder) = waiting.pop() {
        waiting.extend(folder.dirs());
        let name = |path: &Path| {
            path.strip_prefix(root.path()).unwrap_or(path).to_string_lossy().into_owned()
        };
        files.extend(folder.files().map(|file| (name(file.path()), file.contents())));
    }
    files
}

/// Writes all of the files, unless one is there already.
pub fn write_new(project: &Project, files: Vec<(String, impl Into<Vec<u8>>)>) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| project.exists(path)) {
        let error = Code::Conflict
            .error(format!("{} is there already", project.root().join(taken).display()));
        return Err(error.hint("choose another name; nothing was changed"));
    }
    project.change(|writes: &mut Writes| {
        files.into_iter().try_for_each(|(path, bytes)| {
            ProjectPath::new(path).map(|path| writes.put(path, bytes))
        })
    })
}
