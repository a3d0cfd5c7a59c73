//! Calls that wait for Allow or Decline.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use playcrew_project::{Code, Result};
use playcrew_tools::{Answer, Approval, Client, locked};

use super::panel::Panel;

const POLL: Duration = Duration::from_millis(50);

pub struct Approvals {
    waiting: Mutex<BTreeMap<u64, (Approval, mpsc::Sender<Answer>)>>,
    next_id: AtomicU64,
}

impl Default for Approvals {
    fn default() -> Self {
        Self { waiting: Mutex::default(), next_id: super::jobs::first_id() }
    }
}

impl Approvals {
    /// Oldest first.
    pub fn all(&self) -> Vec<(u64, Approval)> {
        locked(&self.waiting).iter().map(|(id, it)| (*id, it.0.clone())).collect()
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<()> {
        let sent = locked(&self.waiting).remove(&id).and_then(|it| it.1.send(answer).ok());
        sent.ok_or_else(|| Code::NotFound.error("that call is no longer waiting"))
    }
}

impl Panel {
    /// Waits until the human answers or the caller gives up.
    pub fn ask(&self, approval: &Approval, caller: &dyn Client) -> Answer {
        let (id, (sender, receiver)) =
            (self.approvals.next_id.fetch_add(1, Relaxed), mpsc::channel());
        locked(&self.approvals.waiting).insert(id, (approval.clone(), sender));
        self.tell();
        remark!("{} asks to call {}. Answer in the panel.", approval.member, approval.tool);
        let has_left = || caller.is_cancelled() || caller.has_hung_up();
        let answer = std::iter::repeat_with(|| receiver.recv_timeout(POLL).ok())
            .find(|answer| answer.is_some() || has_left());
        locked(&self.approvals.waiting).remove(&id);
        self.tell();
        answer.flatten().filter(|_| !has_left()).unwrap_or(Answer::Unasked)
    }
}
