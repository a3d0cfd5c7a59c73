//! Calls that wait for Allow or Decline.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use playcrew_project::{Code, Result};
use playcrew_tools::{Answer, Approval, Client, locked};

use crate::changes::Changes;

const POLL: Duration = Duration::from_millis(50);

pub struct Approvals {
    waiting: Mutex<BTreeMap<u64, (Approval, mpsc::Sender<Answer>)>>,
    next_id: AtomicU64,
    changes: Changes,
    log: fn(&str),
}

impl Approvals {
    pub fn new(changes: Changes, log: fn(&str)) -> Self {
        Self { waiting: Mutex::default(), next_id: crate::jobs::first_id(), changes, log }
    }
    /// Oldest first.
    pub fn all(&self) -> Vec<(u64, Approval)> {
        locked(&self.waiting).iter().map(|(id, it)| (*id, it.0.clone())).collect()
    }

    pub fn answer(&self, id: u64, answer: Answer) -> Result<()> {
        let sent = locked(&self.waiting).remove(&id).and_then(|it| it.1.send(answer).ok());
        sent.ok_or_else(|| Code::NotFound.error("that call is no longer waiting"))
    }

    /// Waits until the human answers or the caller gives up.
    pub fn ask(&self, approval: &Approval, caller: &dyn Client) -> Answer {
        let (id, (sender, receiver)) = (self.next_id.fetch_add(1, Relaxed), mpsc::channel());
        locked(&self.waiting).insert(id, (approval.clone(), sender));
        self.changes.notify();
        let Approval { member, tool, .. } = approval;
        (self.log)(&format!("{member} asks to call {tool}. Answer in the panel."));
        let has_left = || caller.is_cancelled() || caller.has_hung_up();
        let answer = std::iter::repeat_with(|| receiver.recv_timeout(POLL).ok())
            .find(|answer| answer.is_some() || has_left());
        locked(&self.waiting).remove(&id);
        self.changes.notify();
        answer.flatten().filter(|_| !has_left()).unwrap_or(Answer::Unasked)
    }
}
