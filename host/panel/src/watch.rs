//! Notices changes to the project's files, whoever made them, and tells the open pages.
//!
//! It polls. That works on every file system, and needs no watch for each of a project's folders.

use std::convert::Infallible;

use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::stream;

use crate::fingerprint;
use crate::panel::{Panel, PanelState};

const PERIOD: Duration = Duration::from_millis(250);
/// Sleeping this many times as long as a scan took keeps polling under a tenth of one core.
const SLEEP_FACTOR: u32 = 10;

const MIN_EVENT_INTERVAL: Duration = Duration::from_millis(50);

/// Never returns.
pub fn poll_files(panel: &Panel) {
    let (project, mut last) = (&panel.bench.project, None);
    loop {
        let began = Instant::now();
        let is_watched = panel.changes.has_subscribers();
        let now = is_watched
            .then(|| (fingerprint::of_studio(project.root()), fingerprint::of_game(project)));
        if std::mem::replace(&mut last, now) != now {
            panel.changes.notify();
        }
        std::thread::sleep(PERIOD.max(began.elapsed() * SLEEP_FACTOR));
    }
}

/// An event says only that the page should be fetched again, so none can be missed or misapplied.
pub async fn events(State(panel): PanelState) -> impl IntoResponse {
    let mut changes = panel.changes.subscribe();
    changes.mark_changed();
    let events = stream::unfold(changes, async |mut changes| {
        tokio::time::sleep(MIN_EVENT_INTERVAL).await;
        changes.changed().await.ok()?;
        Some((Ok::<_, Infallible>(Event::default().data("changed")), changes))
    });
    Sse::new(events).keep_alive(KeepAlive::default())
}
