//! The server's end of `--attach`.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use futures_util::stream;
use playcrew_project::Progress;
use playcrew_studio::Actor;
use playcrew_tools::{Answer, Approval, Client};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::panel::PanelState;
use crate::protocol::{OpenScene, Request, Update};

/// With no other update to send, a heartbeat lets each end notice that the other has gone.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(200);

struct RemoteClient(UnboundedSender<Update>);

impl Progress for RemoteClient {
    fn progress(&self, done: u32, total: u32) {
        _ = self.0.send(Update::Progress(done, total));
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_closed()
    }
}

impl Client for RemoteClient {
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

pub async fn call(State(panel): PanelState, Json(request): Json<Request>) -> Body {
    let (sender, receiver) = unbounded_channel();
    tokio::task::spawn_blocking(move || {
        let (remote, actor) = (RemoteClient(sender), Actor::client(&request.client));
        let (outcome, scene) = OpenScene::run_call(request.scene, &panel.bench, |bench| {
            panel.call_for_remote(
                bench,
                &actor,
                (&request.tool, request.arguments),
                &remote,
                request.says_yes,
            )
        });
        _ = remote.0.send(Update::Scene(scene));
        _ = remote.0.send(
            outcome.map(|reply| if request.is_whole { reply } else { reply.fitted() }).into(),
        );
    });
    Body::from_stream(stream::unfold(receiver, async |mut receiver| {
        let update = tokio::time::timeout(HEARTBEAT_INTERVAL, receiver.recv())
            .await
            .unwrap_or(Some(Update::Heartbeat))?;
        Some((Ok::<_, Infallible>(format!("{}\n", json!(update))), receiver))
    }))
}
