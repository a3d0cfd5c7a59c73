//! `playcrew setup`: adds one server to a client's configuration, and keeps the rest of it.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use clap::{Args, ValueEnum};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use playcrew_project::{Code, Error, Result, TextFile, line_and_column};
use serde_json::json;
use toml_edit::{DocumentMut, Item, Table, value};

use crate::common::{Common, Exit};
use crate::terminal::print_warnings;

const SERVER: &str = "playcrew";
/// A loop's playtests can outlast Codex's usual wait.
const CODEX_TIMEOUT_SECONDS: i64 = 600;
/// Codex clears a server's environment of all but the variables that it is told to pass.
const CODEX_VARIABLES: [&str; 17] = [
    "PLAYCREW_ACCEPTED_LICENSES",
    "PLAYCREW_ALLOWED_HOSTS",
    "PLAYCREW_BLENDER",
    "PLAYCREW_CACHE",
    "PLAYCREW_CONFINE",
    "PLAYCREW_DOWNLOAD_SECONDS",
    "PLAYCREW_GODOT",
    "PLAYCREW_GODOT_TIMEOUT",
    "PLAYCREW_GUEST_RUSTC",
    "PLAYCREW_MOUNTS",
    "PLAYCREW_RENDERER",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "DISPLAY",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
    All,
}

#[derive(Args)]
pub struct Setup {
    client: Client,
    /// Change the user's configuration, not the project's
    #[arg(long)]
    global: bool,
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the entry, and write nothing
    #[arg(long)]
    print: bool,
    /// The program that the client starts [default: this one]
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// The home folder, for --global
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Also print each file as it will be
    #[arg(long)]
    verbose: bool,
    /// Accepted: no skills are installed
    #[arg(long, hide = true)]
    no_skills: bool,
    /// Whether the client shares a running `playcrew serve`: never, if there is one, or always
    #[arg(long, default_value = "headless", value_parser = ["headless", "auto", "attach"])]
    mode: String,
}

struct Change {
    path: &'static str,
    text: String,
    is_needed: bool,
    /// What else the user has to do.
    note: Option<&'static str>,
}

impl Setup {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let not_found = |what: &str| Code::NotFound.error(format!("cannot find {what}"));
        let root = match self.global {
            true => self
                .home
                .clone()
                .or_else(dirs::home_dir)
                .ok_or_else(|| not_found("the home folder").hint("pass --home"))?,
            false => common.project.clone(),
        };
        let folder = Dir::open_ambient_dir(&root, cap_std::ambient_authority())
            .map_err(|cause| Error::io("open", root.display(), cause))?;
        let program = self
            .binary
            .clone()
            .or_else(|| std::env::current_exe().ok())
            .ok_or_else(|| not_found("this program").hint("pass --binary"))?;
        let mut arguments = vec!["mcp".to_owned()];
        // A global entry with no project named serves whichever folder the client is in.
        if !self.global || common.project != Path::new(".") {
            let project = std::path::absolute(&common.project)
                .map_err(|cause| Error::io("find", common.project.display(), cause))?;
            arguments.extend(["--project".into(), project.to_string_lossy().into_owned()]);
        }
        if self.mode != "headless" {
            arguments.push(format!("--{}", self.mode));
        }
        let clients = Client::value_variants()
            .iter()
            .filter(|it| **it != Client::All && [**it, Client::All].contains(&self.client));
        let changes = clients
            .map(|client| {
                self.plan(*client, &folder, &program.to_string_lossy(), arguments.clone())
            })
            .collect::<Result<Vec<_>>>()?;

        let (mut text, mut files) = (String::new(), Vec::new());
        for change in changes {
            let (shown, writes) =
                (root.join(change.path), change.is_needed && !self.dry_run && !self.print);
            if writes {
                replace(&folder, change.path, &change.text)
                    .map_err(|cause| Error::io("write", shown.display(), cause))?;
            }
            let verb = match () {
                () if self.print => "For",
                () if writes => "Wrote",
                () if change.is_needed => "Would write",
                () => "Already set up:",
            };
            text += &format!(
                "{verb} {}\n{}",
                shown.display(),
                if self.print || self.verbose { &change.text } else { "" }
            );
            text.extend(change.note.map(|it| format!("  {it}\n")));
            files.push(json!({"path": shown, "note": change.note, "written": writes, "text": self.print.then_some(change.text)}));
        }
        let mut data = json!({"files": files});
        if self.no_skills {
            let warnings = ["`--no-skills` has no effect"];
            print_warnings(warnings);
            data["warnings"] = json!(warnings);
        }
        common.show(data, || text);
        Ok(Exit::Done)
    }

    fn plan(
        &self,
        client: Client,
        folder: &Dir,
        program: &str,
        mut arguments: Vec<String>,
    ) -> Result<Change> {
        let path = match client {
            Client::Claude if self.global => ".claude.json",
            Client::Claude | Client::All => ".mcp.json",
            Client::Codex => ".codex/config.toml",
            Client::Gemini => ".gemini/settings.json",
            Client::Cursor => ".cursor/mcp.json",
        };
        // Cursor starts a global server in the home folder, whichever project is open.
        if client == Client::Cursor && !arguments.iter().any(|it| it == "--project") {
            arguments.extend(["--project".into(), "${workspaceFolder}".into()]);
        }
        let exists = !self.print && folder.symlink_metadata(path).is_ok();
        let old = TextFile::decode(
            path,
            &if exists {
                folder.read(path).map_err(|cause| Error::io("read", path, cause))?
            } else {
                Vec::new()
            },
        )?;
        let (text, is_needed) = if client == Client::Codex {
            merge_toml(&old, program, arguments)?
        } else {
            merge_json(&old, program, arguments)?
        };
        let note = match client {
            Client::Gemini => {
                Some("Gemini starts the server only in a folder that you have told it to trust.")
            }
            Client::Codex if !self.global => {
                Some("Codex reads this only in a project that you have told it to trust.")
            }
            _ => None,
        };
        Ok(Change { path, text, is_needed, note })
    }
}

/// Returns the file's new text, and whether it differs from the old. Comments are kept.
fn merge_json(file: &TextFile, program: &str, arguments: Vec<String>) -> Result<(String, bool)> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(&file.text, &options).map_err(|cause| {
        let place = format!("{}:{}:{}", file.name, cause.line_display(), cause.column_display());
        Code::InvalidFile
            .error(cause.kind().to_string())
            .at(place)
            .hint("correct the JSON at that place")
    })?;
    let server = root
        .object_value_or_create()
        .and_then(|it| it.object_value_or_create("mcpServers")?.object_value_or_create(SERVER))
        .ok_or_else(|| {
            Code::InvalidFile.error("`mcpServers` must be an object of objects").at(&file.name)
        })?;
    for (key, value) in [("command", CstInputValue::from(program)), ("args", arguments.into())] {
        match server.get(key) {
            Some(old) => old.set_value(value),
            None => _ = server.append(key, value),
        }
    }
    Ok((root.to_string(), root.to_string() != file.text))
}

fn merge_toml(file: &TextFile, program: &str, arguments: Vec<String>) -> Result<(String, bool)> {
    let mut document: DocumentMut = file.text.parse().map_err(|cause: toml_edit::TomlError| {
        let (line, column) = line_and_column(&file.text, cause.span().map_or(0, |span| span.start));
        Code::InvalidFile
            .error(cause.message().trim())
            .at(format!("{}:{line}:{column}", file.name))
            .hint("correct the TOML at that place")
    })?;
    let mut heading = Table::new();
    heading.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(heading)).as_table_like_mut();
    let server = servers.and_then(|servers| {
        servers.entry(SERVER).or_insert(toml_edit::table()).as_table_like_mut()
    });
    let server = server.ok_or_else(|| {
        Code::InvalidFile.error("`mcp_servers` must be a table of tables").at(&file.name)
    })?;
    server.insert("command", value(program));
    server.insert("args", value(toml_edit::Array::from_iter(arguments)));
    server.entry("tool_timeout_sec").or_insert(value(CODEX_TIMEOUT_SECONDS));
    let passed = server.entry("env_vars").or_insert(value(toml_edit::Array::new())).as_array_mut();
    if let Some(passed) = passed {
        let missing = Vec::from_iter(
            CODEX_VARIABLES
                .into_iter()
                .filter(|name| passed.iter().all(|it| it.as_str() != Some(name))),
        );
        passed.extend(missing);
    }
    Ok((document.to_string(), document.to_string() != file.text))
}

/// Replaces a file atomically. The file may hold API keys, so its permissions are kept.
fn replace(folder: &Dir, path: &str, text: &str) -> std::io::Result<()> {
    let path = folder.canonicalize(path).unwrap_or(path.into());
    if let Some(parent) = path.parent().filter(|it| *it != Path::new("")) {
        folder.create_dir_all(parent)?;
    }
    let temporary = path.with_extension("playcrew-draft");
    let mut file = folder.create(&temporary)?;
    if let Ok(old) = folder.metadata(&path) {
        file.set_permissions(old.permissions())?;
    }
    std::io::Write::write_all(&mut file, text.as_bytes())?;
    file.sync_all()?;
    folder.rename(temporary, folder, path)
}
