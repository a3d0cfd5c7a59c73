//! Builds guests from Rust source. Running the program needs none of this.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use playcrew_project::{TextFile, content_hash};

use crate::{Kind, builtin};

const TARGET: &str = "wasm32-unknown-unknown";
const GUEST_WORKSPACES: [&str; 2] = ["behaviors", "policies"];

type BuildResult<T> = Result<T, Box<dyn Error>>;

/// Where cargo's output goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Shown,
    /// Captured, and included in the error if the build fails.
    Kept,
}

/// Builds every crate of a workspace, and returns the folder that holds their core modules.
pub fn compile(workspace: &Path, target_folder: &Path, output: Output) -> BuildResult<PathBuf> {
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
    match output {
        Output::Shown => cargo.stdout(std::io::stderr()).stderr(Stdio::inherit()),
        Output::Kept => cargo.arg("--quiet"),
    };
    let ran = cargo
        .output()
        .map_err(|cause| format!("cannot start cargo, which comes with Rust: {cause}"))?;
    if !ran.status.success() {
        let advice = format!("if it lacks the target, run `rustup target add {TARGET}`");
        let messages = String::from_utf8_lossy(&ran.stderr);
        let message = format!(
            "cargo cannot build {}; {advice}\n{}",
            workspace.display(),
            playcrew_project::shorten(&messages, 12_000)
        );
        return Err(message.trim_end().into());
    }
    Ok(target_folder.join(TARGET).join("release"))
}

/// Wraps the core module that [`compile`] made of a crate.
pub fn component(modules: &Path, name: &str) -> BuildResult<Vec<u8>> {
    let module = fs::read(modules.join(format!("{name}.wasm")))?;
    Ok(wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?)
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
    fs::write(folder.join("wander.wasm"), component(&modules, "wander")?)?;
    for (name, _) in [Kind::Policy, Kind::LoopTemplate].into_iter().flat_map(builtin::of_kind) {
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
