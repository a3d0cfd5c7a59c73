//! Ready-made teams.

use indexmap::IndexMap;
use playcrew_project::{Error, Result, json};
use serde::Deserialize;
use serde_json::Value;

use crate::agent::Profile;

pub(crate) const STARTER: &str = "starter_crew";

pub struct Team {
    pub name: String,
    pub description: String,
    pub members: Vec<Profile>,
}

#[derive(Deserialize)]
struct Catalog {
    /// Each member's usual profile.
    profiles: IndexMap<String, Value>,
    teams: IndexMap<String, TeamEntry>,
}

#[derive(Deserialize)]
struct TeamEntry {
    description: String,
    /// Each member's id, with the keys that differ in this team.
    members: IndexMap<String, Value>,
}

pub fn all() -> Vec<Team> {
    let Catalog { profiles, teams } =
        serde_json::from_str(include_str!("teams.json")).expect("a test reads every team");
    let member = |(id, differences): (String, Value)| {
        let mut profile = serde_json::json!({"id": id, "name": id[..1].to_uppercase() + &id[1..]});
        json::merge(&mut profile, profiles[&id].clone());
        json::merge(&mut profile, differences);
        serde_json::from_value(profile).expect("a test reads every team")
    };
    let team = |(name, TeamEntry { description, members })| Team {
        name,
        description,
        members: members.into_iter().map(member).collect(),
    };
    teams.into_iter().map(team).collect()
}

pub fn find(name: &str) -> Result<Team> {
    let mut teams = all();
    match teams.iter().position(|team| team.name == name) {
        Some(index) => Ok(teams.swap_remove(index)),
        None => Err(Error::unknown("team template", name, teams.iter().map(|team| &team.name))),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_team_has_its_size_and_its_leads() {
        let teams = super::all();
        assert_eq!(
            teams.iter().map(|team| team.members.len()).collect::<Vec<_>>(),
            [5, 3, 22, 6, 6, 6, 3]
        );
        for team in teams {
            for lead in team.members.iter().filter_map(|it| it.reports_to.as_ref()) {
                assert!(
                    team.members.iter().any(|it| it.id.as_ref() == Some(lead)),
                    "{lead} is not in {}",
                    team.name
                );
            }
        }
    }
}
