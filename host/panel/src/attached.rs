//! The server's end of `--attach`.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use futures_util::stream;
use playcrew_playtest::Watch;
use playcrew_studio::Actor;
use playcrew_tools::{Answer, Approval, Client};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::panel::Shared;
use crate::protocol::{OpenScene, Request, Update};

/// Each end learns this often whether the other has given up.
const PULSE: Duration = Duration::from_millis(200);

struct Line(UnboundedSender<Update>);

impl Watch for Line {
    fn progress(&self, done: u32, total: u32) {
        _ = self.0.send(Update::Progress(done, total));
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_closed()
    }
}

impl Client for Line {
    fn ask(&self, _: &Approval) -> Answer {
        Answer::Unasked
    }

    fn wait_for(&self, approval: &Approval) {
        _ = self.0.send(Update::Waiting(approval.member.clone()));
    }

    fn begin(&self, work: &str) {
        _ = self.0.send(Update::Began(work.into()));
    }
}

pub async fn call(State(panel): Shared, Json(it): Json<Request>) -> Body {
    let (sender, receiver) = unbounded_channel();
    tokio::task::spawn_blocking(move || {
        let (line, actor) = (Line(sender), Actor::client(&it.client));
        let (outcome, scene) = OpenScene::follow(it.scene, &panel.bench, |bench| {
            panel.serve(bench, &actor, (&it.tool, it.arguments), &line, it.says_yes)
        });
        _ = line.0.send(Update::Scene(scene));
        _ = line
            .0
            .send(outcome.map(|reply| if it.is_whole { reply } else { reply.fitted() }).into());
    });
    Body::from_stream(stream::unfold(receiver, async |mut receiver| {
        let news = tokio::time::timeout(PULSE, receiver.recv())
            .await
            .unwrap_or(Some(Update::Heartbeat))?;
        Some((Ok::<_, Infallible>(format!("{}\n", json!(news))), receiver))
    }))
}
