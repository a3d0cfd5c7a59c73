//! What the server's requests share.

use std::collections::HashMap;
use std::sync::Mutex;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use playcrew_crew::Casting;
use playcrew_project::{Code, Error, Project, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, Workbench};
use serde_json::Value;
use tokio::sync::watch;

use super::approvals::Approvals;
use super::jobs::{Jobs, Subject};
use super::viewport::Viewport;
use crate::casting::Cast;
use crate::engine::Engine;

pub type Shared = axum::extract::State<&'static Panel>;

pub struct Panel {
    pub bench: Workbench,
    pub cast: Cast,
    /// One for all chats, so that they go through a script's turns in order.
    pub chat_casting: Casting,
    pub jobs: Jobs,
    pub approvals: Approvals,
    pub viewport: Viewport,
    /// By member, the reply that it is writing.
    pub drafts: Mutex<HashMap<String, String>>,
    pub changes: watch::Sender<()>,
}

impl Panel {
    pub fn new(bench: Workbench, cast: Cast) -> Result<Self> {
        let (jobs, approvals, viewport, drafts, changes) = Default::default();
        let chat_casting = cast.casting()?;
        Ok(Self { bench, cast, chat_casting, jobs, approvals, viewport, drafts, changes })
    }

    /// The person at the page.
    pub fn human() -> Actor {
        Actor::human("user")
    }

    /// Has the open pages look again.
    pub fn tell(&self) {
        self.changes.send_replace(());
    }

    /// A call of a client that has attached. It is listed while it plays.
    pub fn serve(
        &self,
        bench: &Workbench,
        actor: &Actor,
        (tool, given): (&str, Value),
        client: &dyn Client,
        says_yes: bool,
    ) -> Result<Reply> {
        let job = self.jobs.add(Subject::Attached, format!("{tool}, for {}", actor.name()))?;
        let hand = job.hand(self, Some(client), says_yes);
        let outcome = apart(|| bench.call(actor, tool, given, &hand));
        self.jobs.remove(&job);
        self.tell();
        outcome
    }
}

impl Engine for Panel {
    fn project(&self) -> &Project {
        &self.bench.project
    }

    fn call(&self, actor: &Actor, tool: &str, given: Value, client: &dyn Client) -> Result<Reply> {
        self.serve(&self.bench, actor, (tool, given), client, false)
    }
}

/// Works on threads of its own. In a shared pool it would wait for every run of a long playtest.
pub fn apart<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let failed = |why: &str| Code::InternalError.error(why);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(crate::STACK_BYTES).build();
    let pool = pool.map_err(|cause| failed(&cause.to_string()))?;
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| pool.install(work)))
        .unwrap_or_else(|_| Err(failed("the work failed; the server's output says where")))
}

/// For a request's handler, which must not block.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let outcome = tokio::task::spawn_blocking(|| apart(work)).await;
    Ok(outcome.map_err(|cause| Code::InternalError.error(cause.to_string()))??)
}

pub struct Refusal(pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self.0.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::InternalError => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status(), Json(self.0)).into_response()
    }
}
