//! A playtest's arguments, and the full settings once the defaults are applied.

use playcrew_project::{Code, Error, Result, digest};
use playcrew_scene::{Controls, EntityRef};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

pub const MAX_SECONDS: f64 = 3600.0;
const MAX_RUNS: u32 = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Arguments {
    /// A loaded policy's name. Default `goal_seeker`.
    pub policy: Option<String>,
    /// Simulated seconds per run, 1 to 3,600. Default: until it is finished or given up, within a limit that follows from the route.
    pub seconds: Option<f64>,
    /// At most 10,000. Default 20 for `playtest_run`, and 1 for a script or in a loop.
    pub runs: Option<i64>,
    /// Run i uses seed + i. Default 1.
    pub seed: Option<u64>,
    /// A name, or traits.
    #[serde(default, deserialize_with = "name_or_traits")]
    #[schemars(schema_with = "persona_schema")]
    pub persona: Option<PersonaArguments>,
    /// The keys that move the player. Default w, s, a, d and space.
    pub controls: Option<Controls>,
    /// The policy's own options.
    pub options: Option<Map<String, Value>>,
    /// For `scripted`: `sim_input` arguments, each with `t`, the second at which it applies.
    pub script: Option<Vec<Map<String, Value>>>,
    /// Default: the first entity tagged `player`.
    pub player: Option<EntityRef>,
    /// Metres, 0.1 to 20. Default 1.
    pub goal_radius: Option<f64>,
    pub label: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PersonaArguments {
    /// Seconds between decisions, 0.02 to 3. Default 0.25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reaction_time: Option<f64>,
    /// 0 to 1. Default 0.7.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<f64>,
    /// 0 to 1. Default 0.3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub curiosity: Option<f64>,
    /// Seconds without progress before quitting, 1 to 600. Default 15.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patience: Option<f64>,
}

fn name_or_traits<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<PersonaArguments>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(name) => PersonaArguments::named(&name).map(Some).map_err(|it| {
            D::Error::custom(format!("{}; {}", it.message, it.hint.unwrap_or_default()))
        }),
        traits => Option::deserialize(traits).map_err(D::Error::custom),
    }
}

fn persona_schema(generator: &mut SchemaGenerator) -> Schema {
    let names = PersonaArguments::NAMED.map(|it| it.0);
    let traits = generator.subschema_for::<PersonaArguments>();
    json_schema!({"anyOf": [{"type": "string", "enum": names}, traits]})
}

impl PersonaArguments {
    /// The built-in personas, each with its reaction time, skill, curiosity and patience.
    pub const NAMED: [(&str, [f64; 4]); 3] = [
        ("newcomer", [0.45, 0.4, 0.6, 12.0]),
        ("speedrunner", [0.12, 0.95, 0.05, 5.0]),
        ("explorer", [0.3, 0.6, 0.9, 20.0]),
    ];

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        let (_, traits) = found
            .ok_or_else(|| Error::unknown("persona", name, Self::NAMED.map(|(known, _)| known)))?;
        let [reaction_time, skill, curiosity, patience] = traits.map(Some);
        Ok(Self { reaction_time, skill, curiosity, patience })
    }

    /// Each trait's name, value, default and range.
    fn traits(self) -> [(&'static str, Option<f64>, f64, f64, f64); 4] {
        [
            ("reaction_time", self.reaction_time, 0.25, 0.02, 3.0),
            ("skill", self.skill, 0.7, 0.0, 1.0),
            ("curiosity", self.curiosity, 0.3, 0.0, 1.0),
            ("patience", self.patience, 15.0, 1.0, 600.0),
        ]
    }

    /// Fails if a trait is out of its range.
    pub fn check(self) -> Result<()> {
        self.traits().into_iter().try_for_each(|(name, given, _, low, high)| {
            given.filter(|it| !(low..=high).contains(it)).map_or(Ok(()), |it| {
                Err(Code::InvalidArguments
                    .error(format!("`{name}` must be {low} to {high}, not {it}")))
            })
        })
    }

    /// Fills its unset fields from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            reaction_time: self.reaction_time.or(other.reaction_time),
            skill: self.skill.or(other.skill),
            curiosity: self.curiosity.or(other.curiosity),
            patience: self.patience.or(other.patience),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Persona {
    pub reaction_time: f64,
    pub skill: f64,
    pub curiosity: f64,
    pub patience: f64,
}

/// A playtest's full settings. Their JSON is also valid as the arguments that repeat the playtest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub policy: String,
    /// `None` lets the level decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    pub runs: u32,
    pub seed: u64,
    pub persona: Persona,
    pub controls: Controls,
    pub goal_radius: f64,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub options: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<Map<String, Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub player: Option<EntityRef>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl Config {
    /// The policy of a playtest that a person played.
    pub const HUMAN: &str = "human";
    /// The policy that an audit is stored under.
    pub const AUDIT: &str = "audit";
    /// The policy that a review is stored under.
    pub const REVIEW: &str = "review";
    /// The label of a review of a level with edits that were never made in it.
    pub const AS_IF_MENDED: &str = "as if mended";

    /// Whether a policy's name stands for a search of the level, whose runs only show its findings.
    pub fn is_a_search(policy: &str) -> bool {
        [Self::AUDIT, Self::REVIEW].contains(&policy)
    }

    pub fn arguments(&self) -> Arguments {
        serde_json::from_value(playcrew_project::json::to_value(self))
            .expect("a config is also its arguments")
    }

    /// The user's bot that explores in an audit.
    pub fn audit_policy(&self) -> Option<&str> {
        self.options.get("policy")?.as_str().filter(|_| self.policy == Self::AUDIT)
    }

    pub fn is_scripted(&self) -> bool {
        self.policy == "scripted"
    }

    pub fn needs_a_player(&self) -> bool {
        !self.is_scripted() && self.policy != Self::HUMAN
    }

    /// The first of a range of unused seeds. It is derived by hashing, so that it is far from this
    /// playtest's seeds and from the fresh seeds of others.
    pub fn fresh_seed(&self) -> u64 {
        (1 << 40) + digest::extend(digest::EMPTY, self.seed.to_le_bytes()) % (1 << 40)
    }

    /// The settings for the built-in `goal_seeker` to play the same level, at its default skill or
    /// better.
    pub fn for_goal_seeker(&self) -> Self {
        let defaults =
            Arguments::default().into_config(&mut Vec::new()).expect("the defaults are valid");
        let persona =
            Persona { skill: self.persona.skill.max(defaults.persona.skill), ..defaults.persona };
        let Self { seconds, runs, seed, controls, goal_radius, player, .. } = self.clone();
        Self { seconds, runs, seed, controls, goal_radius, player, persona, ..defaults }
    }

    /// Whether two playtests measure the same thing, so that their figures can be compared.
    pub fn plays_like(&self, other: &Self) -> bool {
        *self == Self { label: self.label.clone(), ..other.clone() }
    }
}

impl Arguments {
    /// The policy and its persona, in a few words.
    pub fn player_name(&self) -> String {
        let (policy, persona) =
            (self.policy.clone().unwrap_or_default(), self.persona.unwrap_or_default());
        let named = PersonaArguments::NAMED
            .iter()
            .find(|(name, _)| PersonaArguments::named(name) == Ok(persona));
        let [reaction, skill, curiosity, patience] =
            [persona.reaction_time, persona.skill, persona.curiosity, persona.patience]
                .map(Option::unwrap_or_default);
        match named {
            _ if [Config::HUMAN, "scripted"].contains(&policy.as_str()) => policy,
            Some((name, _)) => format!("{policy}, {name}"),
            None => format!(
                "{policy}, skill {skill}, reaction {reaction} s, curiosity {curiosity}, patience {patience} s"
            ),
        }
    }

    /// Fills in the defaults. A number out of range is clamped, with a warning.
    pub fn into_config(self, warnings: &mut Vec<String>) -> Result<Config> {
        if self.runs.is_some_and(|runs| runs > MAX_RUNS.into()) {
            return Err(Code::TooLarge
                .error(format!("a playtest has at most {MAX_RUNS} runs"))
                .hint("play several, with different seeds"));
        }
        if let Some(runs) = self.runs.filter(|runs| *runs < 1) {
            let error = Code::InvalidArguments.error(format!("{runs} runs would measure nothing"));
            return Err(error.hint("give `runs` of 1 or more"));
        }
        if let Some(seconds) = self.seconds.filter(|it| it.is_nan() || *it <= 0.0) {
            let error = Code::InvalidArguments.error(format!("a run cannot last {seconds} s"));
            return Err(error.hint("give `seconds` of 1 or more, or leave them out"));
        }
        let has_script = self.script.as_ref().is_some_and(|script| !script.is_empty());
        if self.policy.as_deref() == Some("scripted") && !has_script {
            return Err(Code::InvalidArguments
                .error("the `scripted` policy needs a `script`")
                .hint(r#"such as [{"t": 0, "hold": ["w"]}]"#));
        }
        let mut clamped = |name: &str, given: Option<f64>, default: f64, low: f64, high: f64| {
            let given = given.filter(|it| !it.is_nan()).unwrap_or(default);
            let value = given.clamp(low, high);
            if value != given {
                warnings.push(format!("`{name}` is {low} to {high}, so {given} became {value}"));
            }
            value
        };
        let traits = self.persona.unwrap_or_default().traits();
        let [reaction_time, skill, curiosity, patience] = traits
            .map(|(name, given, default, low, high)| clamped(name, given, default, low, high));
        Ok(Config {
            policy: self.policy.unwrap_or_else(|| "goal_seeker".into()),
            seconds: self.seconds.map(|it| clamped("seconds", Some(it), it, 1.0, MAX_SECONDS)),
            runs: clamped("runs", self.runs.map(|runs| runs as f64), 1.0, 1.0, MAX_RUNS.into())
                as u32,
            seed: self.seed.unwrap_or(1),
            persona: Persona { reaction_time, skill, curiosity, patience },
            controls: self.controls.unwrap_or_default(),
            goal_radius: clamped("goal_radius", self.goal_radius, 1.0, 0.1, 20.0),
            options: self.options.unwrap_or_default(),
            script: self.script.unwrap_or_default(),
            player: self.player,
            label: self.label.filter(|label| !label.is_empty()),
        })
    }
}
