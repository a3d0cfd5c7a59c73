//! Finds out what a level's areas are for, by putting the player in each.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use playcrew_game::event_classes::classify;
use playcrew_game::{Game, Observation, Session};
use playcrew_project::{Project, Result, counted, words_of};
use playcrew_scene::{EventClass, Inputs};
use serde::Serialize;

use crate::level::Level;
use crate::protocol::{Kind, Piece, Vars};
use crate::settings::Settings;
use crate::view::PLAYER;

const SETTLING_TICKS: u32 = 20;
const WATCH_TICKS: u32 = 70;
/// Of more areas that share a script, only the first few are tried.
const MAX_TRIED_PER_SCRIPT: usize = 4;
const MAX_TRIED: usize = 80;
/// A player that is sent to within this many metres of the start has died.
const RESPAWN_DISTANCE: f32 = 3.0;
const MAX_LISTED: usize = 8;
const WORDS: [(Role, &str); 4] = [
    (Role::Checkpoint, "checkpoint savepoint"),
    (Role::Goal, "goal flag finish exit win"),
    (Role::Hazard, "hazard lava spike spikes kill killzone death hurt acid"),
    (Role::Pickup, "coin gem pickup collectible collectable"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Goal,
    Hazard,
    Checkpoint,
    Pickup,
    Portal,
    Other,
}

#[derive(Serialize)]
struct Found {
    selector: String,
    count: usize,
}

#[derive(Serialize)]
pub struct Discovery {
    /// The given settings, with what was found where they were empty.
    pub settings: Settings,
    godot: String,
    scene: String,
    physics_rate: u32,
    player: String,
    inputs: Vec<String>,
    /// The inputs that quit, pause, restart or leave the level.
    unused_inputs: Vec<String>,
    signals: Vec<String>,
    found: BTreeMap<Role, Vec<Found>>,
    pub warnings: Vec<String>,
}

fn role_by_name(name: &str) -> Option<Role> {
    let words = Vec::from_iter(words_of(name));
    let has = |word: &str| {
        words.iter().any(|it| it.trim_end_matches(char::is_numeric).eq_ignore_ascii_case(word))
    };
    WORDS.iter().find(|it| it.1.split(' ').any(has)).map(|it| it.0)
}

/// Whether a count has gone up, other than one that does so by itself.
fn has_gained(idle: &Vars, now: &Vars) -> bool {
    let number = |node, name| idle.get(node)?.get(name)?.as_i64();
    now.iter().any(|(node, vars)| {
        vars.iter()
            .any(|(name, it)| it.as_i64().zip(number(node, name)).is_some_and(|it| it.0 > it.1))
    })
}

fn role_by_trial(level: &Level, piece: &Piece, idle: &Vars) -> Role {
    let mut session = level.start(1);
    let start = session.view().scene.world_position(PLAYER);
    let is_another_area = |it: &&Arc<Piece>| it.kind == Kind::Trigger && it.body != piece.body;
    for other in level.loaded.pieces.values().filter(is_another_area) {
        session.scene_mut().get_mut(other.id).into_iter().for_each(|it| it.enabled = false);
    }
    (0..SETTLING_TICKS).for_each(|_| session.step());
    for _ in 0..WATCH_TICKS {
        // The player is held there, since a fall might kill it.
        session.teleport(PLAYER, session.view().bounds(piece.id).centre());
        session.step();
        let view = session.view();
        for (event, _) in view.events() {
            match classify(&event.name, level.settings()) {
                EventClass::Death | EventClass::Damage => return Role::Hazard,
                EventClass::Objective => return Role::Goal,
                EventClass::Checkpoint => return Role::Checkpoint,
                EventClass::Pickup => return Role::Pickup,
                EventClass::Fail | EventClass::None => {}
            }
        }
        if view.relocations().longest_move(PLAYER).is_some() {
            let is_back = view.scene.world_position(PLAYER).distance(start) < RESPAWN_DISTANCE;
            let is_a_goal = role_by_name(&piece.name) == Some(Role::Goal);
            return match (is_back, is_a_goal) {
                (true, true) => Role::Goal,
                (true, false) => Role::Hazard,
                (false, _) => Role::Portal,
            };
        } else if view.other_scene.is_some() || view.failure.is_some() {
            return role_by_name(&piece.name).unwrap_or(Role::Goal);
        } else if !view.scene.is_active(piece.id) {
            break;
        }
    }
    let is_gone = !session.view().scene.is_active(piece.id);
    let is_counted = has_gained(idle, &session.all_vars());
    role_by_name(&piece.name).unwrap_or(if is_gone && is_counted {
        Role::Pickup
    } else {
        Role::Other
    })
}

fn roles_of_areas(level: &Level) -> BTreeMap<Role, Vec<Found>> {
    let view = &level.loaded;
    let pieces = view.scene.active().filter_map(|it| view.pieces.get(&it.id));
    let mut groups = BTreeMap::<String, Vec<&Piece>>::new();
    for piece in pieces.filter(|it| it.kind == Kind::Trigger && !it.tags.contains(&"goal".into())) {
        let script = piece.script.as_ref().map(|it| it.file.clone());
        let script = script.filter(|it| it.starts_with("res://") && !it.contains("::"));
        groups.entry(script.unwrap_or(format!("./{}", piece.body))).or_default().push(piece);
    }
    let mut session = level.start(1);
    (0..SETTLING_TICKS + WATCH_TICKS).for_each(|_| session.step());
    let (idle, mut found, mut tried) = (session.all_vars(), BTreeMap::<_, Vec<_>>::new(), 0);
    drop(session);
    for (selector, pieces) in groups {
        let mut role_of = |piece: &&Piece| {
            tried += 1;
            match tried <= MAX_TRIED {
                true => role_by_trial(level, piece, &idle),
                false => role_by_name(&piece.name).unwrap_or(Role::Other),
            }
        };
        let mut roles = Vec::from_iter(pieces.iter().take(MAX_TRIED_PER_SCRIPT).map(&mut role_of));
        if roles.iter().all(|it| *it == roles[0]) && roles[0] != Role::Goal {
            found.entry(roles[0]).or_default().push(Found { selector, count: pieces.len() });
            continue;
        }
        roles.extend(pieces.iter().skip(MAX_TRIED_PER_SCRIPT).map(role_of));
        for (piece, role) in pieces.iter().zip(roles) {
            let (selector, own) = (format!("./{}", piece.body), found.entry(role).or_default());
            if own.iter().all(|it| it.selector != selector) {
                own.push(Found { selector, count: 1 });
            }
        }
    }
    found
}

/// Starts the game, and fills in what the settings leave open.
pub fn discover(project: &Project, mut settings: Settings) -> Result<Discovery> {
    let level = Level::open(&mut Inputs::new(project), &settings)?;
    let (mut found, description) = (roles_of_areas(&level), &level.description);
    if !found.contains_key(&Role::Goal) && settings.goal.is_empty() {
        let is_a_goal =
            |path: &&String| path.rsplit('/').next().and_then(role_by_name) == Some(Role::Goal);
        let named = description.nodes.iter().filter(is_a_goal);
        let is_outermost =
            |it: &&String| !named.clone().any(|other| it.starts_with(&format!("{other}/")));
        let goals = named.clone().filter(is_outermost);
        found.insert(
            Role::Goal,
            goals.map(|it| Found { selector: format!("./{it}"), count: 1 }).collect(),
        );
    }
    found.retain(|_, it| !it.is_empty());
    let selectors =
        |role| Vec::from_iter(found.get(&role).into_iter().flatten().map(|it| it.selector.clone()));
    if let ([only], "") = (selectors(Role::Goal).as_slice(), settings.goal.as_str()) {
        settings.goal = only.clone();
    }
    let Settings { hazards, checkpoints, pickups, portals, .. } = &mut settings;
    let lists = [
        (Role::Hazard, hazards),
        (Role::Checkpoint, checkpoints),
        (Role::Pickup, pickups),
        (Role::Portal, portals),
    ];
    for (role, list) in lists.into_iter().filter(|it| it.1.is_empty()) {
        *list = selectors(role);
    }
    let level = Level::open(&mut Inputs::new(project), &settings)?.checked(&settings)?;
    let inputs = Vec::from_iter(level.engine.inputs.iter().map(|it| it.name.to_string()));
    let all_inputs = description.inputs.iter().map(|it| it.name.to_string());
    let body = &level.loaded.body;
    Ok(Discovery {
        godot: level.engine.pool.program.version.clone(),
        scene: description.scene.clone(),
        physics_rate: description.physics_rate,
        player: format!("{}, a {} that is {:.2} m tall", body.node, body.class, body.height),
        unused_inputs: all_inputs.filter(|it| !inputs.contains(it)).collect(),
        signals: description.signals.clone(),
        warnings: level.warnings.clone(),
        inputs,
        found,
        settings,
    })
}

impl fmt::Display for Discovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { godot, scene, physics_rate, player, .. } = self;
        writeln!(f, "Godot {godot} plays {scene}, at {physics_rate} physics steps a second.\n")?;
        writeln!(f, "Found\n  player: {player}")?;
        let mut line = |heading: &str, items: &[String], limit: usize| {
            let more = items.len().checked_sub(limit).filter(|it| *it > 0);
            let more = more.map(|it| format!(" and {it} more")).unwrap_or_default();
            let listed = items[..items.len().min(limit)].join(", ");
            if items.is_empty() { Ok(()) } else { writeln!(f, "  {heading}: {listed}{more}") }
        };
        line("inputs", &self.inputs, usize::MAX)?;
        line(
            "inputs that quit, pause or restart, which bots leave alone",
            &self.unused_inputs,
            usize::MAX,
        )?;
        line("signals", &self.signals, MAX_LISTED)?;
        for (role, found) in &self.found {
            let heading = match role {
                Role::Goal => "likely goals",
                Role::Hazard => "hazards",
                Role::Checkpoint => "checkpoints",
                Role::Pickup => "pickups",
                Role::Portal => "portals",
                Role::Other => "other areas",
            };
            let item = |it: &Found| match it.count {
                1 => it.selector.clone(),
                count => format!("{} ({})", it.selector, counted(count, "area")),
            };
            line(heading, &Vec::from_iter(found.iter().map(item)), MAX_LISTED)?;
        }
        match self.settings.goal.as_str() {
            "" => writeln!(f, "\nThere is no goal yet. Name one as `goal` in game.json."),
            goal => writeln!(f, "\nThe goal is {goal}. Correct any of this in game.json."),
        }
    }
}
