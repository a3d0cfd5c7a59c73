//! The MCP client behind one request. It is sent progress, can cancel, and asks the human for
//! approvals.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use axum::http::request::Parts;
use playcrew_project::{Progress, content_hash};
use playcrew_tools::{Answer, Approval, Client};
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, ElicitationAction, InputRequiredResult};
use rmcp::service::RequestContext;
use serde_json::{Value as Json, json};
use tokio::runtime::Handle;

use crate::disconnect::Connection;
use crate::wire::from_json;

/// From this version on, a server cannot send requests. It returns its question instead, and the
/// client calls again with the answer.
const FIRST_STATELESS_VERSION: &str = "2026-07-28";
const QUESTION_KEY: &str = "approval";
const MIN_PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
struct ProgressState {
    work: String,
    /// Counted over every playtest in the call, since MCP's progress may only grow.
    runs: u32,
    last_sent: Option<Instant>,
}

pub struct McpClient {
    context: RequestContext<RoleServer>,
    runtime: Handle,
    progress: Mutex<ProgressState>,
    /// The hash of the question that this call answers, and whether the answer is yes.
    answer: Option<(String, bool)>,
    question: OnceLock<String>,
}

fn elicitation_form(question: &str) -> Json {
    json!({"mode": "form", "message": question, "requestedSchema": {"type": "object", "properties": {}}})
}

impl McpClient {
    pub fn new(request: &CallToolRequestParams, context: RequestContext<RoleServer>) -> Self {
        let says_yes = request
            .input_responses
            .as_ref()
            .and_then(|all| all.get(QUESTION_KEY))
            .map(|it| it["action"] == "accept");
        Self {
            context,
            runtime: Handle::current(),
            progress: Mutex::default(),
            answer: request.request_state.clone().zip(says_yes),
            question: OnceLock::new(),
        }
    }

    /// What the client must ask the human before it calls again.
    pub fn into_question(self) -> Option<InputRequiredResult> {
        let question = self.question.into_inner()?;
        let requests = from_json(
            json!({QUESTION_KEY: {"method": "elicitation/create", "params": elicitation_form(&question)}}),
        );
        Some(InputRequiredResult::new(Some(requests), Some(content_hash(question))))
    }
}

impl Progress for McpClient {
    fn progress(&self, done: u32, total: u32) {
        let Some(token) = self.context.meta.get_progress_token() else { return };
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        progress.runs += 1;
        if done == total
            || progress.last_sent.is_none_or(|last| last.elapsed() >= MIN_PROGRESS_INTERVAL)
        {
            progress.last_sent = Some(Instant::now());
            let note = json!({"progressToken": token, "progress": progress.runs, "total": progress.runs + total - done, "message": progress.work});
            // If this fails the client has gone, which cancels the call anyway.
            _ = self.runtime.block_on(self.context.peer.notify_progress(from_json(note)));
        }
    }

    fn is_cancelled(&self) -> bool {
        self.context.ct.is_cancelled()
    }
}

impl Client for McpClient {
    fn ask(&self, approval: &Approval) -> Answer {
        let question = &approval.to_string();
        let answer = |says_yes| if says_yes { Answer::Allow } else { Answer::Decline };
        if self.context.client_capabilities().is_none_or(|it| it.elicitation.is_none()) {
            return Answer::Unasked;
        }
        if self
            .context
            .protocol_version()
            .is_none_or(|version| version.as_str() < FIRST_STATELESS_VERSION)
        {
            let asked = self.runtime.block_on(self.context.ct.run_until_cancelled(
                self.context.peer.create_elicitation(from_json(elicitation_form(question))),
            ));
            return asked
                .and_then(Result::ok)
                .map_or(Answer::Unasked, |it| answer(it.action == ElicitationAction::Accept));
        }
        match &self.answer {
            Some((answered, says_yes)) if *answered == content_hash(question) => answer(*says_yes),
            _ => {
                self.question.get_or_init(|| question.into());
                Answer::Unasked
            }
        }
    }

    fn has_hung_up(&self) -> bool {
        let request = self.context.extensions.get::<Parts>();
        request.and_then(|it| it.extensions.get()).is_some_and(Connection::is_closed)
    }

    fn begin(&self, work: &str) {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).work = work.into();
    }
}
