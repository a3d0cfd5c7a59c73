//! What the server's requests share.

use std::sync::Mutex;
use std::time::Instant;

use playcrew_crew::{ProviderOptions, Providers};
use playcrew_mcp::Backend;
use playcrew_project::{Project, ProjectPath, Result};
use playcrew_studio::Actor;
use playcrew_tools::{Client, Reply, Workbench};
use serde_json::Value;

use crate::approvals::Approvals;
use crate::changes::Changes;
use crate::job_client::JobClient;
use crate::jobs::{Job, Jobs, Subject};
use crate::scene_cache::SceneCache;
use crate::workers::in_own_pool;

pub type PanelState = axum::extract::State<&'static Panel>;

pub struct Panel {
    pub bench: Workbench,
    pub provider_options: ProviderOptions,
    /// Shared by all chats, so that they take a mock script's turns in order.
    pub chat_providers: Providers,
    pub jobs: Jobs,
    pub approvals: Approvals,
    pub scene_cache: SceneCache,
    /// The scene that a level was last dropped into, and what its import said.
    pub last_import: Mutex<Option<(ProjectPath, Value)>>,
    pub changes: Changes,
}

impl Panel {
    pub fn new(bench: Workbench, provider_options: ProviderOptions, log: fn(&str)) -> Result<Self> {
        let changes = Changes::default();
        Ok(Self {
            bench,
            chat_providers: provider_options.load()?,
            provider_options,
            jobs: Jobs::default(),
            approvals: Approvals::new(changes.clone(), log),
            scene_cache: SceneCache::default(),
            last_import: Mutex::default(),
            changes,
        })
    }

    /// The person at the page.
    pub fn human() -> Actor {
        Actor::human("user")
    }

    /// The page has a mark of its own for the messages that have been read, since it shows the
    /// human only those that name them.
    pub fn reader() -> Actor {
        Actor::human("user:panel")
    }

    fn client_for<'a>(&'a self, job: &'a Job) -> JobClient<'a> {
        let Self { approvals, changes, .. } = self;
        JobClient { job, approvals, changes, remote: None, says_yes: false }
    }

    /// Starts a job on a thread of its own, and returns at once.
    pub fn start(
        &'static self,
        subject: Subject,
        title: String,
        work: impl FnOnce(&JobClient) -> Result<Reply> + Send + 'static,
    ) -> Result<Reply> {
        let job = self.jobs.add(subject, title)?;
        let started = Reply::text_only(format!("Started: {}.", job.title));
        std::thread::spawn(move || {
            let outcome = in_own_pool(|| work(&self.client_for(&job)));
            job.finished.get_or_init(|| (Instant::now(), outcome));
            self.changes.notify();
        });
        Ok(started)
    }

    /// Runs the call of an attached or MCP client. It is listed as a job while it runs.
    pub fn call_for_remote(
        &self,
        bench: &Workbench,
        actor: &Actor,
        (tool, given): (&str, Value),
        client: &dyn Client,
        says_yes: bool,
    ) -> Result<Reply> {
        let job = self.jobs.add(Subject::Attached, format!("{tool}, for {}", actor.name()))?;
        let job_client = JobClient { remote: Some(client), says_yes, ..self.client_for(&job) };
        let outcome = in_own_pool(|| bench.call(actor, tool, given, &job_client));
        self.jobs.remove(&job);
        self.changes.notify();
        outcome
    }
}

impl Backend for Panel {
    fn project(&self) -> &Project {
        &self.bench.project
    }

    fn call(&self, actor: &Actor, tool: &str, given: Value, client: &dyn Client) -> Result<Reply> {
        self.call_for_remote(&self.bench, actor, (tool, given), client, false)
    }
}
