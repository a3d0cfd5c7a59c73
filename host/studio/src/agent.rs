//! A member of the team: its profile, and the access that follows from it.

use indexmap::IndexMap;
use playcrew_project::{Code, PRIVATE_FOLDER, ProjectPath, Result, closest, content_hash, json};
use playcrew_results::PersonaArguments;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Object;
use crate::format::Format;
use crate::record::{not_blank, set_if_given};
use crate::rights::{Access, Autonomy, Reach, ToolCategory};
use crate::roles::{Discipline, Role};
use crate::usage::Budget;

pub(crate) const FOLDER: &str = "agents";
pub(crate) const FORMAT: Format = Format { name: "skywalker.agent", version: 2 };
pub(crate) const SUFFIX: &str = ".agent.json";
/// The well-known providers. Any other name is taken for an OpenAI-compatible server.
pub const PROVIDERS: [&str; 7] =
    ["builtin", "anthropic", "openai", "ollama", "lmstudio", "llamacpp", "vllm"];
pub const MAX_NOTES: usize = 50;
const MAX_NOTE_BYTES: usize = 500;
const COLORS: [&str; 8] =
    ["#5b8def", "#e0746b", "#4fb286", "#d9a13b", "#9b7bd8", "#3fb1c4", "#d873a8", "#8aa64a"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Face {
    Happy,
    Focused,
    Dreamy,
    Wink,
    Determined,
    Curious,
}

/// How a member's playtests play.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlayStyle {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// `newcomer`, `speedrunner` or `explorer`, for the traits that are not given.
    #[serde(rename = "persona", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    named: Option<Value>,
    #[serde(flatten)]
    pub persona: PersonaArguments,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Object,
}

impl PlayStyle {
    pub fn traits(&self) -> Result<PersonaArguments> {
        let named = self.named.as_ref().and_then(Value::as_str).map(PersonaArguments::named);
        Ok(self.persona.or(named.transpose()?.unwrap_or_default()))
    }
}

/// The keys of a [`PlayStyle`]. A null removes one.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Object")]
pub struct StylePatch(Value);

impl TryFrom<Object> for StylePatch {
    type Error = String;

    fn try_from(keys: Object) -> Result<Self, Self::Error> {
        let mut patch = Value::Object(keys);
        let style = PlayStyle::deserialize(&patch).map_err(|cause| cause.to_string())?;
        // A name replaces the traits that the member had.
        json::merge(&mut patch, json::to_value(style.traits().map_err(|error| error.message)?));
        Ok(Self(patch))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub discipline: Discipline,
    pub role: Role,
    pub focus: String,
    pub focus_tags: Vec<String>,
    pub persona: String,
    pub mission: String,
    pub instructions: String,
    pub provider: String,
    pub model: String,
    pub autonomy: Autonomy,
    pub permissions: IndexMap<ToolCategory, Access>,
    pub reports_to: String,
    pub color: String,
    pub face: Face,
    pub max_rounds: u32,
    #[serde(skip_serializing_if = "Budget::is_unlimited")]
    pub budget: Budget,
    pub memory: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playtest: Option<PlayStyle>,
    /// When a tool added it. This distinguishes it from an earlier member with the same id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joined: Option<String>,
    #[serde(flatten)]
    unknown: Object,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Allow,
    Ask,
    Off,
    Inherit,
    Default,
}

/// Any of a member's keys: a file as people write it, or a change to a member.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Profile {
    /// The @handle, which never changes. Default: made from the name.
    pub id: Option<String>,
    pub name: Option<String>,
    /// Default: the role's.
    pub discipline: Option<Discipline>,
    /// Required for a new member.
    pub role: Option<Role>,
    /// The area that it owns.
    pub focus: Option<String>,
    pub focus_tags: Option<Vec<String>>,
    /// Its voice.
    pub persona: Option<String>,
    /// Replaces the role's mission.
    pub mission: Option<String>,
    /// Standing rules.
    pub instructions: Option<String>,
    /// Default `anthropic`.
    pub provider: Option<String>,
    pub model: Option<String>,
    /// Default `observe` for qa roles, else `autonomous`.
    pub autonomy: Option<Autonomy>,
    /// Access by tool category. `inherit` removes an entry.
    #[schemars(with = "Option<IndexMap<String, Permission>>")]
    pub permissions: Option<IndexMap<ToolCategory, Option<Permission>>>,
    /// Its lead's id.
    pub reports_to: Option<String>,
    /// `#rrggbb`.
    pub color: Option<String>,
    pub face: Option<Face>,
    /// Tool rounds per task, 1 to 200. Default 40.
    pub max_rounds: Option<i64>,
    /// The most that it may use in one run of a loop. `{}` lifts it.
    pub budget: Option<Budget>,
    pub memory: Option<Vec<String>>,
    #[schemars(with = "Option<PlayStyle>")]
    pub playtest: Option<StylePatch>,
    #[schemars(skip)]
    pub(crate) joined: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(crate) unknown: Object,
}

impl Profile {
    /// Refuses values that a tool should not store. A file is read whatever it holds.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(StylePatch(style)) = &self.playtest {
            PersonaArguments::deserialize(style).unwrap_or_default().check()?;
        }
        self.provider.as_deref().map_or(Ok(()), check_provider)
    }
}

/// Any name may be that of a server, but one that is nearly a well-known name is a slip.
fn check_provider(name: &str) -> Result<()> {
    let is_meant = |known: &&str| {
        name.strip_prefix(known)
            .is_some_and(|rest| !rest.starts_with(|it: char| it.is_alphabetic() || it == ' '))
    };
    match closest(name, PROVIDERS) {
        Some(likely) if name != "llama.cpp" && !PROVIDERS.iter().any(is_meant) => {
            Err(Code::InvalidArguments
                .error(format!("`provider` is `{name}`, which looks like a slip"))
                .hint(format!("did you mean `{likely}`?")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn checked_note(text: String) -> Result<String> {
    if text.len() > MAX_NOTE_BYTES {
        return Err(Code::InvalidArguments
            .error(format!("`text` is {} bytes, and a note holds {MAX_NOTE_BYTES}", text.len()))
            .hint("shorten it, or split it into several notes"));
    }
    not_blank("text", text)
}

impl Agent {
    pub(crate) fn new(id: &str, profile: Profile) -> Result<Self> {
        let role = profile.role.ok_or_else(|| {
            let roles = Role::ALL.iter().map(Role::to_string).collect::<Vec<_>>().join(", ");
            Code::InvalidArguments
                .error(format!("the member `{id}` needs a `role`"))
                .hint(format!("choose from: {roles}"))
        })?;
        let pick: usize = id.bytes().map(usize::from).sum();
        let faces =
            [Face::Happy, Face::Focused, Face::Dreamy, Face::Wink, Face::Determined, Face::Curious];
        let mut agent = Self {
            id: id.into(),
            name: id.into(),
            discipline: role.about().discipline,
            role,
            focus: String::new(),
            focus_tags: Vec::new(),
            persona: String::new(),
            mission: String::new(),
            instructions: String::new(),
            provider: "anthropic".into(),
            model: String::new(),
            autonomy: Autonomy::of(role),
            permissions: IndexMap::new(),
            reports_to: String::new(),
            color: COLORS[pick % COLORS.len()].into(),
            face: faces[pick % faces.len()],
            max_rounds: 40,
            budget: Budget::default(),
            memory: Vec::new(),
            playtest: None,
            joined: profile.joined.clone(),
            unknown: Object::new(),
        };
        agent.apply(profile);
        Ok(agent)
    }

    pub fn apply(&mut self, profile: Profile) {
        if let Some(role) = profile.role.filter(|role| *role != self.role) {
            (self.role, self.discipline) = (role, role.about().discipline);
        }
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        set_if_given(&mut self.name, filled(profile.name));
        set_if_given(&mut self.discipline, profile.discipline);
        set_if_given(&mut self.focus, profile.focus);
        set_if_given(&mut self.focus_tags, profile.focus_tags);
        set_if_given(&mut self.persona, profile.persona);
        set_if_given(&mut self.mission, profile.mission);
        set_if_given(&mut self.instructions, profile.instructions);
        set_if_given(&mut self.provider, filled(profile.provider));
        set_if_given(&mut self.model, profile.model);
        set_if_given(&mut self.autonomy, profile.autonomy);
        set_if_given(&mut self.reports_to, profile.reports_to);
        set_if_given(&mut self.color, filled(profile.color));
        set_if_given(&mut self.face, profile.face);
        set_if_given(
            &mut self.max_rounds,
            profile.max_rounds.map(|rounds| rounds.clamp(1, 200) as u32),
        );
        set_if_given(&mut self.budget, profile.budget);
        set_if_given(&mut self.memory, profile.memory);
        for (category, permission) in profile.permissions.unwrap_or_default() {
            match permission {
                Some(Permission::Allow) => self.permissions.insert(category, Access::Allow),
                Some(Permission::Ask) => self.permissions.insert(category, Access::Ask),
                Some(Permission::Off) => self.permissions.insert(category, Access::Off),
                Some(Permission::Inherit | Permission::Default) | None => {
                    self.permissions.shift_remove(&category)
                }
            };
        }
        if let Some(StylePatch(patch)) = profile.playtest {
            let mut style = json::to_value(self.playtest.take().unwrap_or_default());
            json::merge(&mut style, patch);
            self.playtest = Some(PlayStyle::deserialize(style).expect("both parts are styles"));
        }
        self.unknown.extend(profile.unknown);
    }

    /// `time` is as records state it, in whole seconds.
    pub fn joined_after(&self, time: &str) -> bool {
        let second = |text: &str| text.parse::<jiff::Timestamp>().ok().map(|it| it.as_second());
        self.joined.as_deref().and_then(second) > second(time)
    }

    pub fn chat_folder(&self) -> String {
        // An id is the name of a file that anyone may have made, and so could be `..`.
        let identity = self.joined.iter().fold(self.id.clone(), |id, time| id + "\n" + time);
        format!("{PRIVATE_FOLDER}/chats/{}", &content_hash(identity)[..16])
    }

    pub(crate) fn path(&self) -> Result<ProjectPath> {
        ProjectPath::new(format!("{FOLDER}/{}{SUFFIX}", self.id))
    }

    pub fn is_decider(&self) -> bool {
        matches!(self.discipline, Discipline::Direction | Discipline::Production)
    }

    pub fn access(&self, category: ToolCategory, reach: Reach) -> Access {
        match self.permissions.get(&category) {
            Some(explicit) => *explicit,
            None if category == ToolCategory::Studio => Access::Allow,
            None => self.autonomy.access(if category == ToolCategory::Network {
                Reach::OpenWorld
            } else {
                reach
            }),
        }
    }

    /// Names one right that this member has and `other` lacks.
    pub(crate) fn extra_right_over(&self, other: &Self) -> Option<String> {
        let reaches = [Reach::ReadOnly, Reach::Mutating, Reach::OpenWorld];
        let exceeds = |category: &&ToolCategory| {
            reaches
                .iter()
                .any(|reach| self.access(**category, *reach) > other.access(**category, *reach))
        };
        let category = self.permissions.keys().chain(other.permissions.keys()).find(exceeds);
        let is_freer =
            self.autonomy.access(Reach::Mutating) > other.autonomy.access(Reach::Mutating);
        (category.map(|category| format!("more access to `{category}` tools")))
            .or(is_freer.then(|| format!("the autonomy `{}`", self.autonomy)))
            .or((self.max_rounds > other.max_rounds)
                .then(|| format!("{} tool rounds", self.max_rounds)))
            .or((self.budget.within(other.budget) != self.budget).then(|| "a larger budget".into()))
    }
}
