//! The panel's views. Each is a whole page, made from the files as they are now.

mod activity;
mod agents;
mod approvals;
mod board;
mod compare;
mod designer;
mod feedback;
mod forms;
mod icons;
mod layout;
mod loops;
mod messages;
mod metrics;
mod overview;
mod parts;
mod people;
mod playtests;
mod review;
mod roster;
mod scene;
mod task;

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::Html;
use maud::Markup;
use playcrew_project::{Code, Project, Result};
use playcrew_studio::Records;

use crate::http_error::HttpError;
use crate::link::Link;
use crate::panel::{Panel, PanelState};
use crate::workers::blocking;
use icons::Icon;

pub struct Page<'a> {
    panel: &'static Panel,
    project: &'a Project,
    records: &'a Records,
    here: &'a Link,
}

struct View {
    path: &'static str,
    title: &'static str,
    icon: Icon,
    /// For a view that is not in the menu, the path of the menu entry that it belongs to.
    parent: Option<&'static str>,
    draw: fn(&Page) -> Result<Markup>,
}

const fn view(
    path: &'static str,
    title: &'static str,
    icon: Icon,
    draw: fn(&Page) -> Result<Markup>,
) -> View {
    View { path, title, icon, parent: None, draw }
}

static VIEWS: [View; 14] = [
    view("/", "Review", Icon::Focus, review::draw),
    view("/overview", "Overview", Icon::Home, overview::draw),
    view("/scene", "Scene", Icon::Cube, scene::draw),
    view("/playtests", "Playtests", Icon::Play, playtests::list),
    view("/feedback", "Feedback", Icon::Flag, feedback::draw),
    view("/board", "Board", Icon::Columns, board::draw),
    view("/loops", "Loops", Icon::Loop, loops::draw),
    view("/roster", "Roster", Icon::People, roster::draw),
    view("/agents", "Agents", Icon::Spark, agents::draw),
    view("/messages", "Messages", Icon::Speech, messages::draw),
    view("/activity", "Activity", Icon::Clock, activity::draw),
    View {
        parent: Some("/playtests"),
        ..view("/playtest", "Playtest", Icon::Play, playtests::one)
    },
    View { parent: Some("/playtests"), ..view("/compare", "Compare", Icon::Play, compare::draw) },
    View {
        parent: Some("/roster"),
        ..view("/designer", "Agent Designer", Icon::People, designer::draw)
    },
];

pub fn is_view(path: &str) -> bool {
    VIEWS.iter().any(|it| it.path == path)
}

/// A page that holds nothing of the project. Its script fetches the real view, if this browser has
/// the token.
pub fn blank() -> String {
    layout::document(
        "Playcrew",
        maud::html! { div #app data-blank { main {} div #news hidden {} } },
    )
    .into_string()
}

/// A view that fails still gives a live page, which recovers once the project's files are fixed.
pub async fn show(
    State(panel): PanelState,
    uri: Uri,
) -> Result<(StatusCode, Html<String>), HttpError> {
    blocking(move || {
        let (here, project) = (&Link::of(&uri), &panel.bench.project);
        let (view, records) =
            (VIEWS.iter().find(|it| it.path == here.path), Records::read(project));
        let page = records.as_ref().map(|records| Page { panel, project, records, here });
        let body = match (view, &page) {
            (None, _) => Err(Code::NotFound.error("there is no such page")),
            (_, Err(error)) => Err((*error).clone()),
            (Some(view), Ok(page)) => (view.draw)(page),
        };
        let status =
            body.as_ref().map_or_else(|it| HttpError(it.clone()).status(), |_| StatusCode::OK);
        let body = body
            .unwrap_or_else(|error| maud::html! { div.sheet.fault { (parts::problem(&error)) } });
        Ok((status, Html(layout::page(panel, view, page.as_ref().ok(), body).into_string())))
    })
    .await
}
