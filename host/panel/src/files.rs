//! The page's own files, and the project's pictures and reports.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::Uri;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use include_dir::{Dir, include_dir};
use playcrew_crew::chat::{Chat, Line};
use playcrew_project::{Code, ProjectPath};
use playcrew_studio::Records;

use crate::http_error::HttpError;
use crate::link::Link;
use crate::panel::{Panel, PanelState};
use crate::workers::blocking;

static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");
/// A report may have come with a stranger's project, so it runs with no origin and no network
/// access.
const SANDBOX: &str = "sandbox allow-scripts; default-src 'none'; img-src data:; \
style-src 'unsafe-inline'; script-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'self'";

pub fn routes() -> Router<&'static Panel> {
    Router::new()
        .route("/assets/{name}", get(asset))
        .route("/files/{*path}", get(project_file))
        .route("/chat.png", get(chat_picture))
}

fn missing(name: impl std::fmt::Display) -> playcrew_project::Error {
    Code::NotFound.error(format!("there is no file {name}"))
}

async fn asset(Path(name): Path<String>) -> Result<Response, HttpError> {
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let file = ASSETS.get_file(&name).ok_or_else(|| missing(&name))?;
    Ok(([(CONTENT_TYPE, kind)], file.contents()).into_response())
}

/// `None` for a file that is not served.
pub fn content_type(path: &ProjectPath) -> Option<&'static str> {
    let is_of_a_playtest = path.as_str().starts_with("studio/playtests/");
    match path.extension().as_str() {
        _ if path.as_str().split('/').any(|part| part.starts_with('.')) => None,
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "html" if is_of_a_playtest => Some("text/html; charset=utf-8"),
        "json" if is_of_a_playtest => Some("application/json"),
        _ => None,
    }
}

async fn project_file(
    State(panel): PanelState,
    Path(path): Path<String>,
) -> Result<Response, HttpError> {
    let path = ProjectPath::new(path)?;
    let kind = content_type(&path).ok_or_else(|| {
        Code::PermissionDenied.error("only pictures and playtests' reports are served")
    })?;
    let bytes =
        blocking(move || panel.bench.project.read(&path)?.ok_or_else(|| missing(&path))).await?;
    Ok(([(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, SANDBOX)], bytes).into_response())
}

/// The `line` parameter is the call's index in the chat, and then its index in any delegated work,
/// joined by dots.
async fn chat_picture(State(panel): PanelState, uri: Uri) -> Result<Response, HttpError> {
    let here = Link::of(&uri);
    let png = blocking(move || {
        let (project, mut image) = (&panel.bench.project, None);
        let roster = Records::read(project)?.roster;
        let mut lines =
            Chat::open(project, roster.find(here.get("member"))?, here.parsed("chat"))?.lines()?;
        for place in here.get("line").split('.') {
            let line = place.parse().ok().and_then(|place| lines.into_iter().nth(place));
            let Some(Line::Call(step)) = line else { return Err(missing("there")) };
            (lines, image) = (step.delegated, step.image);
        }
        image.and_then(|it| BASE64_STANDARD.decode(it).ok()).ok_or_else(|| missing("there"))
    });
    Ok(([(CONTENT_TYPE, "image/png")], png.await?).into_response())
}
