//! Changes to the roster, and the rules that stop a member from gaining rights by them.

use playcrew_project::{Code, ProjectPath, Result};
use playcrew_scene::Color;

use crate::agent::{Agent, MAX_NOTES, Profile, checked_note};
use crate::board::TaskStatus;
use crate::record::file_slug;
use crate::{Studio, teams};

impl Studio<'_> {
    pub fn define_agent(&mut self, profile: Profile) -> Result<Agent> {
        self.define_with(profile, Profile::default())
    }

    fn define_with(&mut self, mut profile: Profile, overlay: Profile) -> Result<Agent> {
        self.require_decider("change the roster")?;
        profile.check().and(overlay.check())?;
        let key = profile.id.clone().or(profile.name.clone());
        let key =
            key.ok_or_else(|| Code::InvalidArguments.error("give the member's `id` or `name`"))?;
        let id = file_slug("a member's id", &key)?;
        let by_id = self.roster.members().iter().find(|agent| agent.id == id);
        let old = by_id
            .or(self.roster.get(&key).filter(|found| profile.id.is_none() || found.id == key))
            .cloned();
        if old.is_some() && profile.id.is_none() {
            // The name was given only to identify the member.
            profile.name = None;
        }
        let mut agent = match old.clone() {
            Some(mut agent) => {
                agent.apply(profile);
                agent
            }
            None if ["all", "user"].contains(&id.as_str()) => {
                return Err(Code::InvalidArguments
                    .error(format!("`{id}` already stands for everyone or for the human"))
                    .hint("choose another id"));
            }
            None => Agent::new(&id, Profile { joined: Some(self.time.to_string()), ..profile })?,
        };
        agent.apply(overlay);
        if let Some(lead) = self.roster.get(&agent.reports_to) {
            agent.reports_to = lead.id.clone();
        }
        if old.as_ref().is_none_or(|it| it.reports_to != agent.reports_to) {
            self.check_leads(&agent)?;
        }
        if agent.color.len() != "#rrggbb".len() || Color::from_hex(&agent.color).is_none() {
            return Err(Code::InvalidArguments
                .error(format!("`color` must be #rrggbb, not `{}`", agent.color)));
        }
        self.check_no_gain(old.as_ref(), &agent)?;
        self.roster.put(agent.clone());
        Ok(agent)
    }

    fn check_leads(&self, agent: &Agent) -> Result<()> {
        let lead_of = |id: &&String| self.roster.get(id).map(|it| &it.reports_to);
        // Files may already hold a circle that this member is not part of.
        let mut leads = std::iter::successors(Some(&agent.reports_to), lead_of)
            .take(self.roster.members().len() + 1);
        match leads.position(|it| *it == agent.id) {
            None => Ok(()),
            Some(0) => Err(Code::InvalidArguments
                .error(format!("`reports_to`: {} cannot be its own lead", agent.id))),
            Some(_) => Err(Code::InvalidArguments
                .error(format!(
                    "`reports_to`: {} already works under {}",
                    agent.reports_to, agent.id
                ))
                .hint("choose another lead, or change theirs first")),
        }
    }

    fn check_no_gain(&self, old: Option<&Agent>, new: &Agent) -> Result<()> {
        let Some(caller) = self.caller()? else { return Ok(()) };
        // Otherwise removing a member and defining it again would change its role or model.
        if old.is_none() && self.ledger.dismissed.contains(&new.id) {
            self.require_human(&format!("bring back {}, whom a member removed", new.id))?;
        }
        if old.is_some_and(|old| {
            (old.role, old.discipline, &old.provider, &old.model)
                != (new.role, new.discipline, &new.provider, &new.model)
        }) {
            self.require_human(&format!(
                "change the role, discipline, provider or model of {}",
                new.id
            ))?;
        }
        new.extra_right_over(old.unwrap_or(caller))
            .map_or(Ok(()), |gain| self.require_human(&format!("give {} {gain}", new.id)))
    }

    /// Adds a template's members. One that is there already gets only the `defaults`.
    pub fn spawn_team(&mut self, name: &str, defaults: Profile) -> Result<Vec<Agent>> {
        let overlay = Profile { id: None, name: None, ..defaults };
        // The starter crew of a project with no roster of its own is nobody's choice.
        let has_own_roster = self.project.exists(crate::agent::FOLDER);
        let define = |member: Profile| {
            let is_there = has_own_roster
                && member.id.as_ref().is_some_and(|id| self.roster.get(id).is_some());
            let profile =
                if is_there { Profile { id: member.id, ..Profile::default() } } else { member };
            self.define_with(profile, overlay.clone())
        };
        teams::find(name)?.members.into_iter().map(define).collect()
    }

    /// Returns the member's id.
    pub fn remove_agent(&mut self, name: &str) -> Result<String> {
        self.require_decider("change the roster")?;
        let leaving = self.roster.find(name)?.clone();
        if self.actor.member.as_ref() == Some(&leaving.id) {
            self.require_human("remove itself")?;
        }
        // Removing a member and defining it again would lift what the human had withheld.
        let unrestricted =
            Agent::new(&leaving.id, Profile { role: Some(leaving.role), ..Profile::default() })?;
        if unrestricted.extra_right_over(&leaving).is_some() {
            self.require_human(&format!("remove {}, whose rights are restricted", leaving.id))?;
        }
        self.roster.remove(&leaving.id);
        self.archive_chats(&leaving)?;
        if self.actor.member.is_some() && !self.ledger.dismissed.contains(&leaving.id) {
            self.ledger.dismissed.push(leaving.id.clone());
        }
        for mut report in
            self.roster.members().to_vec().into_iter().filter(|it| it.reports_to == leaving.id)
        {
            report.reports_to.clear();
            self.roster.put(report);
        }
        let note = self.note(format!("Unassigned: {} left the team.", leaving.id));
        for task in self
            .board
            .tasks
            .iter_mut()
            .filter(|task| task.assignee == leaving.id && task.status.is_open())
        {
            task.assignee.clear();
            task.comments.push(note.clone());
            if task.status == TaskStatus::Doing {
                task.status = TaskStatus::Todo;
            }
        }
        Ok(leaving.id)
    }

    /// Moves a leaving member's chats away, so that a later member with the same id does not
    /// inherit them.
    fn archive_chats(&mut self, member: &Agent) -> Result<()> {
        let folder = member.chat_folder();
        for name in self.project.list(&folder, "")? {
            let chat = ProjectPath::new(format!("{folder}/{name}"))?;
            let archived = format!("{folder}-until-{}/{name}", self.time.as_millisecond());
            self.writes
                .put(ProjectPath::new(archived)?, self.project.read(&chat)?.unwrap_or_default());
            self.writes.remove(chat);
        }
        Ok(())
    }

    pub fn remember(&mut self, agent: Option<&str>, text: String) -> Result<Agent> {
        let mut agent = self.subject(agent)?.clone();
        agent.memory.push(checked_note(text)?);
        agent.memory.drain(..agent.memory.len().saturating_sub(MAX_NOTES));
        self.roster.put(agent.clone());
        Ok(agent)
    }

    /// Takes the note with this number, counted from 1, or else the one with this text.
    pub fn forget(
        &mut self,
        agent: Option<&str>,
        number: Option<usize>,
        text: &str,
    ) -> Result<Agent> {
        let mut agent = self.subject(agent)?.clone();
        let by_text = || agent.memory.iter().position(|it| it == text).map(|it| it + 1);
        let number = number.or_else(by_text).ok_or_else(|| match text {
            "" => Code::InvalidArguments.error("`forget` needs the note's `number` or its `text`"),
            _ => Code::NotFound.error(format!("{} has no such note", agent.id)),
        })?;
        if !(1..=agent.memory.len()).contains(&number) {
            let hint = format!("{} has {} notes, numbered from 1", agent.id, agent.memory.len());
            return Err(Code::NotFound
                .error(format!("there is no note number {number}"))
                .hint(hint));
        }
        agent.memory.remove(number - 1);
        self.roster.put(agent.clone());
        Ok(agent)
    }
}
