//! The members of the team, one file each.

use playcrew_project::{Code, Error, Project, ProjectPath, Result, json};

use crate::agent::{Agent, FOLDER, FORMAT, Profile, SUFFIX};
use crate::format::Format;
use crate::teams;

/// Sorted by discipline, and then by id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster(Vec<Agent>);

impl Roster {
    /// A project with no `agents/` has the starter crew.
    pub fn load(project: &Project) -> Result<Self> {
        let mut roster = Self::default();
        if !project.exists(FOLDER) {
            for profile in teams::find(teams::STARTER)?.members {
                roster.put(Agent::new(&profile.id.clone().unwrap_or_default(), profile)?);
            }
        }
        for id in project.list(FOLDER, SUFFIX)? {
            let path = ProjectPath::new(format!("{FOLDER}/{id}{SUFFIX}"))?;
            let Some(mut profile) = FORMAT.read::<Profile>(project, &path)? else { continue };
            Format::strip(&mut profile.unknown);
            roster.put(Agent::new(&id, profile).map_err(|error| Error {
                code: Code::InvalidFile,
                ..error.at(format!("{path}:1:1"))
            })?);
        }
        Ok(roster)
    }

    pub fn members(&self) -> &[Agent] {
        &self.0
    }

    /// By id, else by name, in any case and with or without `@`.
    pub fn get(&self, name: &str) -> Option<&Agent> {
        let wanted = handle(name);
        let by_id = self.0.iter().find(|agent| agent.id.to_lowercase() == wanted);
        by_id.or_else(|| self.0.iter().find(|agent| agent.name.to_lowercase() == wanted))
    }

    pub fn find(&self, name: &str) -> Result<&Agent> {
        self.get(name).ok_or_else(|| self.unknown_member(name))
    }

    /// The member as it is now, unless it has left or another has taken its id.
    pub fn current(project: &Project, member: &Agent) -> Result<Agent> {
        let mut members = project.view(|| Self::load(project))?.0.into_iter();
        members.find(|it| (&it.id, &it.joined) == (&member.id, &member.joined)).ok_or_else(|| {
            Code::PermissionDenied.error(format!("{} has been removed from the team", member.id))
        })
    }

    pub(crate) fn unknown_member(&self, name: &str) -> Error {
        let ids: Vec<_> = self.0.iter().take(100).map(|agent| agent.id.as_str()).collect();
        let hint = if ids.is_empty() {
            "the roster is empty; `studio_team_template` fills it".into()
        } else {
            format!("the roster: {}", ids.join(", "))
        };
        Code::NotFound.error(format!("there is no member `{name}`")).hint(hint)
    }

    /// An id, name, `@role`, `@discipline` or `@all`; `a|b` is the first that matches anyone.
    pub fn matching(&self, pattern: &str) -> Vec<&Agent> {
        let group = |word: &str| {
            let wanted = handle(word);
            let is_in = |agent: &&Agent| {
                wanted == "all"
                    || json::to_value(agent.role) == wanted
                    || json::to_value(agent.discipline) == wanted
            };
            self.get(word)
                .map_or_else(|| self.0.iter().filter(is_in).collect(), |agent| vec![agent])
        };
        pattern.split('|').map(group).find(|members| !members.is_empty()).unwrap_or_default()
    }

    pub(crate) fn put(&mut self, agent: Agent) {
        self.remove(&agent.id);
        let place = self
            .0
            .partition_point(|other| (other.discipline, &other.id) < (agent.discipline, &agent.id));
        self.0.insert(place, agent);
    }

    pub(crate) fn remove(&mut self, id: &str) {
        self.0.retain(|agent| agent.id != id);
    }
}

pub(crate) fn handle(name: &str) -> String {
    name.trim().trim_start_matches('@').to_lowercase()
}
