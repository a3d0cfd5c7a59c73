//! Tells the open pages that something has changed, so that they fetch themselves again.

use tokio::sync::watch::{Receiver, Sender};

/// A clone reaches the same pages.
#[derive(Clone, Default)]
pub struct Changes(Sender<()>);

impl Changes {
    pub fn notify(&self) {
        self.0.send_replace(());
    }

    pub fn subscribe(&self) -> Receiver<()> {
        self.0.subscribe()
    }

    pub fn has_subscribers(&self) -> bool {
        self.0.receiver_count() > 0
    }
}
