//! Creates, changes and claims tasks.

use std::cmp::Reverse;
use std::collections::HashSet;

use playcrew_project::{Code, Error, Result};

use crate::agent::Agent;
use crate::board::{Links, MOVED, NewTask, Task, TaskPatch, TaskStatus};
use crate::record::{add_once, not_blank, set_if_given};
use crate::{FeedbackId, Object, Records, Studio, TaskId};

const LINK_KINDS: [&str; 5] = ["feedback", "entities", "assets", "captures", "playtests"];

impl Records {
    pub fn task(&self, id: TaskId) -> Result<&Task> {
        self.board.tasks.iter().find(|task| task.id == id).ok_or_else(|| id.missing())
    }

    /// Leaves out the backlog.
    pub fn open_tasks(&self, member: &str) -> usize {
        self.board
            .tasks
            .iter()
            .filter(|task| {
                task.assignee == member
                    && task.status.is_open()
                    && task.status != TaskStatus::Backlog
            })
            .count()
    }

    pub(crate) fn least_busy<'a>(
        &self,
        members: impl IntoIterator<Item = &'a Agent>,
    ) -> Option<&'a Agent> {
        members.into_iter().min_by_key(|agent| self.open_tasks(&agent.id))
    }

    fn blocker(&self, task: &Task) -> Option<&Task> {
        task.depends_on
            .iter()
            .filter_map(|id| self.task(*id).ok())
            .find(|other| other.status.is_open())
    }
}

impl Studio<'_> {
    pub(crate) fn edit_task(&mut self, id: TaskId) -> Result<&mut Task> {
        let now = self.now();
        let task =
            self.board.tasks.iter_mut().find(|task| task.id == id).ok_or_else(|| id.missing())?;
        task.updated_at = now;
        Ok(task)
    }

    pub fn create_task(&mut self, new: NewTask) -> Result<Task> {
        let id = TaskId::after(self.board.tasks.iter().map(|task| task.id));
        let task = Task {
            id,
            title: not_blank("title", new.title)?,
            description: new.description.unwrap_or_default(),
            acceptance: new.acceptance,
            discipline: new.discipline,
            assignee: String::new(),
            status: TaskStatus::Todo,
            priority: new.priority.unwrap_or_default(),
            depends_on: Vec::new(),
            links: Links::new(),
            comments: Vec::new(),
            created_by: self.actor.name().into(),
            created_at: self.now(),
            updated_at: self.now(),
            unknown: Object::new(),
        };
        self.board.tasks.push(task);
        new.feedback.into_iter().try_for_each(|item| self.link(id, item))?;
        let patch = TaskPatch {
            assignee: new.assignee,
            depends_on: Some(new.depends_on),
            links: Some(new.links),
            ..TaskPatch::default()
        };
        self.update_task(id, patch)?;
        match new.status.unwrap_or_default() {
            TaskStatus::Backlog => self.edit_task(id)?.status = TaskStatus::Backlog,
            status => self.move_task(id, status)?,
        }
        self.task(id).cloned()
    }

    pub fn update_task(&mut self, id: TaskId, patch: TaskPatch) -> Result<Task> {
        if let Some(dependencies) = &patch.depends_on {
            self.check_dependencies(id, dependencies)?;
        }
        if let Some(pattern) = &patch.assignee {
            self.assign(id, pattern)?;
        }
        for (kind, targets) in patch.links.unwrap_or_default() {
            if !LINK_KINDS.contains(&kind.as_str()) {
                return Err(Error {
                    code: Code::InvalidArguments,
                    ..Error::unknown("kind of link", &kind, LINK_KINDS)
                });
            }
            for target in targets {
                match kind.as_str() {
                    "feedback" => self.link(
                        id,
                        target.parse().map_err(|why: String| Code::InvalidArguments.error(why))?,
                    )?,
                    _ => {
                        add_once(self.edit_task(id)?.links.entry(kind.clone()).or_default(), target)
                    }
                }
            }
        }
        let task = self.edit_task(id)?;
        set_if_given(
            &mut task.title,
            patch.title.map(|title| not_blank("title", title)).transpose()?,
        );
        set_if_given(&mut task.description, patch.description);
        set_if_given(&mut task.acceptance, patch.acceptance);
        set_if_given(&mut task.priority, patch.priority);
        set_if_given(&mut task.depends_on, patch.depends_on);
        task.discipline = patch.discipline.or(task.discipline);
        if let Some(status) = patch.status {
            self.move_task(id, status)?;
        }
        if let Some(comment) = patch.comment.filter(|text| !text.trim().is_empty()) {
            self.comment(id, comment)?;
        }
        self.task(id).cloned()
    }

    fn assign(&mut self, id: TaskId, pattern: &str) -> Result<()> {
        let chosen = self
            .least_busy(self.roster.matching(pattern))
            .map(|agent| (agent.id.clone(), agent.discipline));
        if chosen.is_none() && !pattern.trim().is_empty() {
            return Err(self.roster.unknown_member(pattern));
        }
        let (task, (member, discipline)) = (self.edit_task(id)?, chosen.unzip());
        (task.assignee, task.discipline) =
            (member.unwrap_or_default(), task.discipline.or(discipline));
        Ok(())
    }

    /// Tasks that wait for each other could never start.
    fn check_dependencies(&self, id: TaskId, dependencies: &[TaskId]) -> Result<()> {
        dependencies.iter().try_for_each(|other| self.task(*other).map(drop))?;
        let (mut waiting, mut seen) = (dependencies.to_vec(), HashSet::new());
        while let Some(other) = waiting.pop() {
            if other == id {
                return Err(Code::InvalidArguments.error(format!("{id} would depend on itself")));
            }
            if seen.insert(other) {
                waiting.extend(self.task(other).iter().flat_map(|task| &task.depends_on));
            }
        }
        Ok(())
    }

    pub(crate) fn link(&mut self, task: TaskId, item: FeedbackId) -> Result<()> {
        add_once(&mut self.edit_feedback(item)?.tasks, task);
        add_once(
            self.edit_task(task)?.links.entry("feedback".into()).or_default(),
            item.to_string(),
        );
        Ok(())
    }

    pub(crate) fn comment(&mut self, id: TaskId, text: String) -> Result<()> {
        let note = self.note(text);
        self.edit_task(id).map(|task| task.comments.push(note))
    }

    pub(crate) fn move_task(&mut self, id: TaskId, status: TaskStatus) -> Result<()> {
        let task = self.task(id)?;
        if task.status == status {
            return Ok(());
        }
        if let Some(blocker) =
            self.blocker(task).filter(|_| matches!(status, TaskStatus::Doing | TaskStatus::Done))
        {
            let error = Code::Blocked
                .error(format!("{id} waits for {}, which is {}", blocker.id, blocker.status));
            return Err(error.hint(format!("finish or drop {} first", blocker.id)));
        }
        let (comment, items) = (format!("{MOVED}{} → {status}", task.status), task.feedback());
        self.edit_task(id)?.status = status;
        self.comment(id, comment)?;
        items.into_iter().try_for_each(|item| self.sync_with_task(item, id, status))
    }

    /// The named task, else the member's most urgent, else the most urgent that it could take.
    pub fn claim_task(
        &mut self,
        named: Option<TaskId>,
        agent: Option<&str>,
    ) -> Result<Option<Task>> {
        let member = self.subject(agent)?;
        let suits = |task: &Task| {
            task.assignee.is_empty() && task.discipline.is_none_or(|it| it == member.discipline)
        };
        let ready = self.board.tasks.iter().filter(|task| {
            task.status == TaskStatus::Todo && (task.assignee == member.id || suits(task))
        });
        let best = || {
            ready
                .filter(|task| self.blocker(task).is_none())
                .min_by_key(|task| (task.assignee.is_empty(), Reverse(task.priority), task.id))
        };
        let Some(task) = named.map(|id| self.task(id)).transpose()?.or_else(best) else {
            return Ok(None);
        };
        if !task.status.is_open() {
            return Err(Code::InvalidState
                .error(format!("{} is {}", task.id, task.status))
                .hint("move it back to `todo` to work on it again"));
        }
        if task.status == TaskStatus::Doing
            && !task.assignee.is_empty()
            && task.assignee != member.id
        {
            return Err(Code::Conflict
                .error(format!("{} is already doing {}", task.assignee, task.id))
                .hint("claim another task"));
        }
        let is_news = task.status != TaskStatus::Doing || task.assignee != member.id;
        let comment = is_news.then(|| format!("Claimed by {}.", member.id));
        let patch = TaskPatch {
            assignee: Some(member.id.clone()),
            status: Some(TaskStatus::Doing),
            comment,
            ..TaskPatch::default()
        };
        self.update_task(task.id, patch).map(Some)
    }
}
