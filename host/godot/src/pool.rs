//! The processes of one version of a game. There can be more sessions than processes, since a
//! session that has lost its process can be played again in another.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use playcrew_project::{Result, locked};

use crate::process::Process;
use crate::program::Program;
use crate::protocol::{Reply, Request};
use crate::shapes::Shapes;

/// One process on each core plays. The others hold a bot's forecast and its rehearsal.
const PROCESSES_PER_CORE: usize = 3;

/// Names a session to the pool.
#[derive(Clone, Copy, PartialEq)]
pub struct Ticket(u64);

pub struct Pool {
    pub program: Program,
    pub copy: PathBuf,
    has_windows: bool,
    pub shapes: Shapes,
    /// Each with the session whose state it has, the longest unused first.
    idle: Mutex<Vec<(Option<Ticket>, Process)>>,
    count: AtomicUsize,
    limit: usize,
    tickets: AtomicU64,
}

/// A process that is in use. It goes back to the pool when dropped, unless it has failed.
pub struct Lease<'a> {
    pool: &'a Pool,
    ticket: Ticket,
    process: Option<Process>,
    /// No other session has used it since this one did.
    pub is_as_left: bool,
}

impl Pool {
    pub fn new(program: Program, copy: PathBuf, has_windows: bool) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let (shapes, idle, count, tickets) = Default::default();
        let limit = PROCESSES_PER_CORE * cores;
        Self { program, copy, has_windows, shapes, idle, count, limit, tickets }
    }

    pub fn ticket(&self) -> Ticket {
        Ticket(self.tickets.fetch_add(1, Relaxed))
    }

    pub fn lease(&self, ticket: Ticket) -> Result<Lease<'_>> {
        let mut idle = locked(&self.idle);
        let with = |owner| idle.iter().rposition(|it| it.0 == owner);
        let is_full = !idle.is_empty() && self.count.load(Relaxed) >= self.limit;
        let found = with(Some(ticket)).or_else(|| with(None)).or(is_full.then_some(0));
        let found = found.map(|at| idle.remove(at));
        drop(idle);
        let (owner, process) = match found {
            Some(it) => it,
            None => {
                let process = Process::start(&self.program, &self.copy, self.has_windows)?;
                self.count.fetch_add(1, Relaxed);
                (None, process)
            }
        };
        Ok(Lease { pool: self, ticket, process: Some(process), is_as_left: owner == Some(ticket) })
    }

    /// Frees the process of a session that has ended.
    pub fn release(&self, ticket: Ticket) {
        for (owner, _) in locked(&self.idle).iter_mut() {
            owner.take_if(|it| *it == ticket);
        }
    }
}

impl Lease<'_> {
    pub fn reports_errors(&self) -> bool {
        self.process.as_ref().is_some_and(|it| it.reports_errors)
    }

    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        let mut process = self.process.take().expect("a lease is not used after an error");
        let mut reply = process.call(request)?;
        self.process = Some(process);
        self.pool.shapes.add(std::mem::take(&mut reply.shapes));
        Ok(reply)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        match self.process.take() {
            Some(process) => locked(&self.pool.idle).push((Some(self.ticket), process)),
            None => _ = self.pool.count.fetch_sub(1, Relaxed),
        }
    }
}
