//! The server's port and token. Both are saved, so that open pages and MCP settings survive a
//! restart. They are saved in the user's own folder, because a project could come with a token that
//! others know.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use playcrew_project::{Code, Error, Project, ProjectPath, Result, content_hash, json};
use serde::{Deserialize, Serialize};

use crate::protocol::ServerInfo;

pub struct Address {
    pub listener: TcpListener,
    pub info: ServerInfo,
}

#[derive(Serialize, Deserialize)]
struct SavedAddress {
    port: u16,
    token: String,
}

impl Address {
    pub fn open(
        project: &Project,
        port: Option<u16>,
        renew_token: bool,
        log: fn(&str),
    ) -> Result<Self> {
        let root = project.root();
        let root = root.canonicalize().map_err(|cause| Error::io("find", root.display(), cause))?;
        let name = content_hash(root.as_os_str().as_encoded_bytes());
        let file =
            dirs::data_local_dir().map(|it| it.join(format!("playcrew/servers/{name}.json")));
        let saved = file.as_ref().and_then(|it| std::fs::read(it).ok());
        let saved = saved.and_then(|bytes| serde_json::from_slice::<SavedAddress>(&bytes).ok());

        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let is_explicit = port.is_some();
        let listener = match port {
            Some(port) => bind(port),
            None => bind(saved.as_ref().map_or(0, |it| it.port)).or_else(|_| bind(0)),
        };
        let (port, listener) =
            listener.and_then(|it| Ok((it.local_addr()?.port(), it))).map_err(|cause| {
                Error::io("listen on", "that port", cause).hint("give another with --port")
            })?;
        // If another program has taken the old port, clients may have sent it the token, so a new
        // token is made.
        let token = saved
            .filter(|it| !renew_token && (is_explicit || it.port == port))
            .map_or_else(new_token, |it| Ok(it.token))?;

        let saved = json::pretty(SavedAddress { port, token: token.clone() });
        if let Err(cause) =
            file.map_or(Err(io::ErrorKind::NotFound.into()), |it| write_secret(&it, &saved))
        {
            log(&format!(
                "warning: the address will change on a restart, since it cannot be kept: {cause}"
            ));
        }
        let address = |path| format!("http://127.0.0.1:{port}/{path}?token={token}");
        let info = ServerInfo { url: address(""), mcp: address("mcp"), port, token, project: root };
        Ok(Self { listener, info })
    }

    /// Writes the address where attached clients look for it, and to `also`. Returns the files that
    /// it wrote.
    pub fn publish(&self, project: &Project, also: Option<PathBuf>) -> Result<Vec<PathBuf>> {
        let text = json::pretty(&self.info);
        project.write_secret(&ProjectPath::new(ServerInfo::FILE)?, &text)?;
        if let Some(path) = &also {
            write_secret(path, &text).map_err(|cause| Error::io("write", path.display(), cause))?;
        }
        Ok(also.into_iter().chain([self.info.project.join(ServerInfo::FILE)]).collect())
    }
}

fn new_token() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Code::IoError.error(format!("cannot make a token: {cause}")))?;
    Ok(content_hash(bytes)[..32].into())
}

/// Writes a file that only the user can read.
fn write_secret(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(|it| it.error)
}
