//! Builds guests from Rust source. Running the program needs none of this.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use playcrew_project::{TextFile, content_hash, shorten};

use crate::layout::BuildResult;
use crate::{Kind, builtin, reexport};

const TARGET: &str = "wasm32-unknown-unknown";
const GUEST_WORKSPACES: [&str; 2] = ["behaviors", "policies"];

/// Where a compiler's output goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Shown,
    /// Captured, and included in the error if the build fails.
    Kept,
}

impl Output {
    /// Runs a compiler. `installing` says how to get it, in case it is missing.
    pub fn run(self, command: &mut Command, installing: &str) -> BuildResult<()> {
        if self == Self::Shown {
            command.stdout(std::io::stderr()).stderr(Stdio::inherit());
        }
        let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
        let program = program.to_string_lossy().into_owned();
        let ran = command
            .output()
            .map_err(|cause| format!("cannot start {program} ({cause}); {installing}"))?;
        match self {
            _ if ran.status.success() => Ok(()),
            Self::Shown => Err(format!("{program} failed, for the reason above").into()),
            Self::Kept => {
                let said = String::from_utf8_lossy(&ran.stderr);
                Err(format!("{program} failed:\n{}", shorten(said.trim(), 12_000)).into())
            }
        }
    }
}

/// Cargo would say that the target is missing only once it had built the macros.
fn require_target(workspace: &Path) -> BuildResult<()> {
    let rustc = ["PLAYCREW_GUEST_RUSTC", "RUSTC"].into_iter().find_map(env::var_os);
    let mut rustc = playcrew_project::child::command(rustc.unwrap_or("rustc".into()));
    let asked = rustc.args(["--print", "target-libdir", "--target", TARGET]).current_dir(workspace);
    let folder = asked.output().ok().filter(|it| it.status.success()).map(|it| it.stdout);
    match folder.is_some_and(|it| !Path::new(String::from_utf8_lossy(&it).trim()).is_dir()) {
        true => {
            Err(format!("Rust lacks its WebAssembly target; run `rustup target add {TARGET}`")
                .into())
        }
        false => Ok(()),
    }
}

/// Builds every crate of a workspace, and returns the folder that holds their core modules.
pub fn compile(workspace: &Path, target_folder: &Path, output: Output) -> BuildResult<PathBuf> {
    require_target(workspace)?;
    let mut cargo =
        playcrew_project::child::command(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["build", "--release", "--target", TARGET, "--target-dir"])
        .arg(target_folder)
        .current_dir(workspace);
    // Panic messages name source files; the builder's own folders must not get into them.
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    let registries = cargo_home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let folders =
        registries.into_iter().flatten().flatten().map(|entry| entry.path()).chain([checkout()]);
    let flags: Vec<_> =
        folders.map(|folder| format!("--remap-path-prefix={}=", folder.display())).collect();
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    // Lets guests use a second toolchain where the host's cannot get the target.
    cargo.envs(env::var_os("PLAYCREW_GUEST_RUSTC").map(|rustc| ("RUSTC", rustc)));
    if output == Output::Kept {
        cargo.arg("--quiet");
    }
    output.run(&mut cargo, "it comes with Rust, from https://rustup.rs")?;
    Ok(target_folder.join(TARGET).join("release"))
}

/// Wraps the core module that [`compile`] made of a crate.
pub fn component(modules: &Path, name: &str) -> BuildResult<Vec<u8>> {
    let module = fs::read(modules.join(format!("{name}.wasm")))?;
    let mut encoder = wit_component::ComponentEncoder::default().validate(true).module(&module)?;
    reexport::apply(&encoder.encode()?)
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in host/").into()
}

/// Rewrites the built-in guests of this checkout from their sources.
pub fn rebuild_builtins() -> BuildResult<()> {
    let (root, mut modules) = (checkout(), PathBuf::new());
    for workspace in GUEST_WORKSPACES {
        modules = compile(&root.join(workspace), &root.join("target/guests"), Output::Shown)?;
    }
    let folder = root.join("host/sandbox/builtin");
    let listed = [Kind::Policy, Kind::LoopTemplate].into_iter().flat_map(builtin::of_kind);
    for name in listed.map(|it| it.0).chain(["navigator", "wander"]) {
        fs::write(folder.join(format!("{name}.wasm")), component(&modules, name)?)?;
    }
    Ok(fs::write(folder.join("inputs.sha256"), inputs_hash()?)?)
}

/// A hash of every source file of the built-in guests.
fn inputs_hash() -> BuildResult<String> {
    let folders =
        GUEST_WORKSPACES.into_iter().chain(["wit", "guest-sdk/src", "guest-sdk/Cargo.toml"]);
    let mut waiting: Vec<_> = folders.map(|folder| checkout().join(folder)).collect();
    let mut hashes = Vec::new();
    while let Some(path) = waiting.pop() {
        if path.is_dir() && !path.ends_with("target") {
            waiting.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else if path
            .extension()
            .is_some_and(|it| ["rs", "wit", "toml", "lock"].iter().any(|known| it == *known))
        {
            hashes.push(content_hash(TextFile::decode(path.display(), &fs::read(&path)?)?.text));
        }
    }
    hashes.sort();
    Ok(content_hash(hashes.concat()) + "\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_built_in_guests_are_fresh() {
        let recorded = include_str!("../builtin/inputs.sha256");
        assert_eq!(
            super::inputs_hash().unwrap(),
            recorded,
            "run `cargo run --example rebuild-guests`"
        );
    }
}
