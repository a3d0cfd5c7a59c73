//! What a node's name and extras say that it is.

use playcrew_project::words_of;
use serde_json::{Map, Value as Json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Player,
    Spawn,
    Goal,
    Hazard,
    Checkpoint,
    Pickup,
}

impl Role {
    /// The words that name each role. The first is the role's tag.
    const WORDS: [(Self, &[&str]); 6] = [
        (Self::Checkpoint, &["checkpoint", "respawn", "savepoint"]),
        (Self::Spawn, &["spawn", "start", "spawnpoint", "playerstart", "playerspawn"]),
        (Self::Goal, &["goal", "finish", "exit", "objective"]),
        (
            Self::Hazard,
            &[
                "hazard",
                "lava",
                "spike",
                "killzone",
                "killbox",
                "kill",
                "deathzone",
                "death",
                "danger",
                "trap",
            ],
        ),
        (Self::Pickup, &["pickup", "coin", "collectible", "gem"]),
        (Self::Player, &["player"]),
    ];

    pub fn tag(self) -> &'static str {
        Self::WORDS.iter().find(|(role, _)| *role == self).map_or("", |(_, words)| words[0])
    }

    fn of_word(word: &str) -> Option<Self> {
        let is_it = |known: &&str| word == *known || word.strip_suffix('s') == Some(known);
        Self::WORDS.iter().find(|(_, words)| words.iter().any(is_it)).map(|(role, _)| *role)
    }
}

/// Godot's import hints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suffix {
    Solid { is_convex: bool, is_hidden: bool },
    Rigid,
    Skipped,
}

const SUFFIXES: [(&str, Suffix); 8] = [
    ("col", Suffix::Solid { is_convex: false, is_hidden: false }),
    ("convcol", Suffix::Solid { is_convex: true, is_hidden: false }),
    ("colonly", Suffix::Solid { is_convex: false, is_hidden: true }),
    ("convcolonly", Suffix::Solid { is_convex: true, is_hidden: true }),
    ("rigid", Suffix::Rigid),
    ("noimp", Suffix::Skipped),
    ("navmesh", Suffix::Skipped),
    ("occonly", Suffix::Skipped),
];
/// Words that can stand beside a role's word without changing its meaning, as in `GoalZone`.
const FILLER_WORDS: &[&str] = &[
    "point", "marker", "zone", "area", "trigger", "volume", "flag", "player", "level", "box",
    "position", "pos", "info", "line", "main", "the", "required", "cube", "mesh", "plane",
];
/// Words that make a node level geometry rather than a marker, as in `GoalPlatform`.
const STRUCTURE_WORDS: &[&str] = &[
    "floor", "platform", "pad", "wall", "ground", "room", "bridge", "island", "ramp", "stair",
    "stairs", "tower", "roof", "ledge", "sign", "light", "lamp", "camera", "door", "post",
    "pillar", "path", "corridor", "hall",
];
const SIGN_WORDS: &[&str] = &["sign", "stripe", "stripes", "tape", "light", "decal", "label"];
const TAG_KEYS: [&str; 5] = ["tag", "tags", "type", "role", "kind"];

#[derive(Debug, Default, PartialEq)]
pub struct NodeMeaning {
    /// The name without Blender's number and Godot's suffix.
    pub stem: String,
    pub suffix: Option<Suffix>,
    pub role: Option<Role>,
    /// The role that a piece of level geometry is named after, without having it.
    pub hint: Option<Role>,
    /// The name is a plural such as `Checkpoints`, so the role applies to each child.
    pub is_plural: bool,
    pub tags: Vec<String>,
    pub vars: Map<String, Json>,
}

fn is_set(value: &Json) -> bool {
    match value {
        Json::String(text) => !["", "0", "false", "no"].contains(&text.to_lowercase().as_str()),
        other => *other == true || other.as_f64().is_some_and(|it| it != 0.0),
    }
}

impl NodeMeaning {
    pub fn of(name: &str, extras: &Map<String, Json>) -> Self {
        let bare = name.trim_end_matches(|it: char| it.is_ascii_digit() || ". _()".contains(it));
        let (stem, suffix) = bare
            .rsplit_once(['-', '_', '$'])
            .and_then(|(stem, end)| {
                Some((stem, Some(SUFFIXES.iter().find(|it| end.eq_ignore_ascii_case(it.0))?.1)))
            })
            .unwrap_or((name, None));
        let mut meaning = Self { stem: stem.into(), suffix, ..Self::default() };
        meaning.read_name();
        meaning.read_extras(extras);
        meaning
    }

    fn read_name(&mut self) {
        let words: Vec<_> = words_of(&self.stem).into_iter().filter(|it| it.len() > 1).collect();
        let joined = words
            .windows(2)
            .find_map(|pair| Role::of_word(&pair.concat()).map(|role| (role, pair.to_vec())));
        let named = Role::WORDS.iter().find_map(|(role, _)| {
            Some((*role, vec![words.iter().find(|it| Role::of_word(it) == Some(*role))?.clone()]))
        });
        let Some((role, own)) = joined.or(named) else { return };
        let others: Vec<_> = words
            .iter()
            .filter(|it| !own.contains(it) && !FILLER_WORDS.contains(&it.as_str()))
            .collect();
        let is_structure = others.iter().any(|it| STRUCTURE_WORDS.contains(&it.as_str()));
        let are_all = |known: &[&str]| {
            others.iter().all(|it| known.contains(&it.as_str()) || Role::of_word(it) == Some(role))
        };
        let leads = own[0].trim_end_matches('s') == role.tag() && words[0] == own[0];
        let holds = match role {
            Role::Hazard if leads => !others.iter().any(|it| SIGN_WORDS.contains(&it.as_str())),
            Role::Hazard => are_all(&[
                "floor", "ground", "pad", "wall", "pit", "pool", "lake", "river", "strip",
            ]),
            Role::Checkpoint | Role::Goal | Role::Pickup if leads => !is_structure,
            Role::Pickup => are_all(&["gold", "silver", "red", "green", "blue", "big", "small"]),
            _ => others.is_empty(),
        };
        (self.role, self.hint) = (holds.then_some(role), is_structure.then_some(role));
        self.is_plural = own.concat().ends_with('s');
        self.tags.extend(words.into_iter().filter(|it| it == "required"));
    }

    /// Reads custom properties, which take precedence over the name.
    fn read_extras(&mut self, extras: &Map<String, Json>) {
        for (key, value) in extras {
            let folded = key.to_lowercase();
            let role_of = |word: &str| {
                Role::WORDS.iter().map(|it| it.0).find(|it| word.eq_ignore_ascii_case(it.tag()))
            };
            let texts = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .filter_map(Json::as_str);
            if TAG_KEYS.contains(&folded.as_str()) {
                for word in
                    texts.flat_map(|it| it.split([',', ' ', ';'])).filter(|it| !it.is_empty())
                {
                    match role_of(word) {
                        Some(role) => self.role = Some(role),
                        None => self.tags.push(word.into()),
                    }
                }
            } else if let Some(role) = role_of(&folded) {
                self.role =
                    if is_set(value) { Some(role) } else { self.role.filter(|it| *it != role) };
            } else if folded == "required" {
                if is_set(value) {
                    self.tags.push(folded);
                }
            } else if !value.is_object() && !value.is_null() {
                self.vars.insert(key.clone(), value.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_give_roles_and_buildings_keep_out_of_it() {
        let cases = [
            (
                Some(Role::Goal),
                "goal, Goal.001, GOAL_2, GoalZone, Goal_Portal, LevelExit, finish line, Goal-colonly.003",
            ),
            (
                Some(Role::Spawn),
                "Spawn, PlayerStart, info_player_start, SpawnPoint (1), player_spawn.001",
            ),
            (Some(Role::Player), "Player, player.001, Player1"),
            (
                Some(Role::Hazard),
                "Hazard.004, Lava_Floor, SpikeTrap, KillZone, hazard_saw, Hazard_Platform, Hazards",
            ),
            (
                Some(Role::Checkpoint),
                "Checkpoint_A, CheckPoint02, checkpoint_required, RespawnPoint",
            ),
            (
                None,
                "Goalie, GoalPlatform, EnemySpawn, StartRoom, SpawnPad, ExitSign, PlayerHouse, HazardSign, LavaBridge, Trapdoor, LavaRock, Lava_Cave, Death Valley, Hazard_Stripes, Gem_Statue, Coin Rush",
            ),
        ];
        for (role, names) in cases {
            names.split(", ").for_each(|name| {
                assert_eq!(NodeMeaning::of(name, &Map::new()).role, role, "{name}")
            });
        }
    }

    #[test]
    fn extras_beat_names() {
        let of = |name, extras: Json| NodeMeaning::of(name, extras.as_object().unwrap());
        assert_eq!(of("Lava", json!({"hazard": 0})).role, None);
        assert_eq!(of("Cube", json!({"Goal": 1.0})).role, Some(Role::Goal));
        let it = of(
            "Arch-convcol.001",
            json!({"tags": "checkpoint, old", "required": true, "speed": 2}),
        );
        assert_eq!(
            (it.role, it.tags, it.vars["speed"].clone()),
            (Some(Role::Checkpoint), vec!["old".into(), "required".into()], json!(2))
        );
        assert_eq!(
            (it.stem.as_str(), it.suffix),
            ("Arch", Some(Suffix::Solid { is_convex: true, is_hidden: false }))
        );
    }
}
