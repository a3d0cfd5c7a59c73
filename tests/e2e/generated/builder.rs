//! Builds a level with its player and its solution. The level is built along +X, and then rotated.

use std::sync::Arc;

use glam::{Quat, Vec3};
use playcrew_sandbox::Random;
use playcrew_scene::SceneFile;
use playcrew_scene::input_map::InputMap;
use serde_json::{Value as Json, json};

use super::solver::Solver;
use crate::game::{Game, SCENE, block, scripted, trigger, with};

const RESPAWN_SCRIPT: &str = "
  var home = (0, 0, 0)
  var spare = 0
  var air_jumps = 0
  on start
    home = self.position
  end
  on event \"death\"
    teleport(self, home)
  end
  on tick
    walk(self, WISH)
    if grounded(self) then spare = air_jumps end
    if JUMP and not jump(self) and spare > 0 then
      spare -= 1
      let v = self.character.velocity
      self.character.velocity = (v.x, self.character.jumpSpeed, v.z)
    end
    if self.position.y < abyss then emit \"death\" with {cause: \"fall\"} end
  end";
pub const HAZARD_SCRIPT: &str = "on trigger_enter \"player\"\n emit \"death\"\nend\n";
const SHUTTLE_SCRIPT: &str = "var from = (0, 0, 0)\nvar travel = (0, 0, 0)\nvar pace = 1\nvar phase = 0\non tick\n self.position = from + travel * clamp(0.5 - 0.55 * cos(time * pace + phase), 0, 1)\nend\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    Actions,
    Rebound,
    RawKeys,
    CameraRelative,
    SideOn,
}

/// What the solution does, in the level's own space.
#[derive(Clone)]
pub enum Move {
    Go(Vec3),
    /// Runs at the point, and jumps at some moment.
    Jump(Vec3),
    /// Waits for as long as it takes, and then does these.
    Timed(Vec<Move>),
    /// Jumps onto the platform of this name.
    Board(String),
    Use,
    /// Plays as it likes, and returns whether that worked.
    Play(Arc<dyn Fn(&mut Solver) -> bool + Send + Sync>),
}

/// A key, and the Wander expressions that read it.
pub struct Button {
    pub key: &'static str,
    pub pressed: String,
    pub held: String,
}

/// A dash that the player has everywhere in the level.
#[derive(Clone, Copy)]
pub struct Dash {
    pub key: &'static str,
    /// How much it adds to a jump, in metres.
    pub distance: f32,
    /// The least time from one dash to the next, in seconds.
    pub period: f32,
}

pub struct Builder {
    random: Random,
    pub is_twin: bool,
    pub scheme: Scheme,
    /// The rotation of the level and of the camera, in degrees.
    pub yaws: [f32; 2],
    pub speed: f32,
    pub jump_speed: f32,
    pub gravity: f32,
    pub air_jumps: u32,
    pub radius: f32,
    pub height: f32,
    air_control: f32,
    /// A player that falls below this is caught.
    pub kill_height: f32,
    pub dash: Option<Dash>,
    /// Whether the level has several mechanics.
    pub is_chain: bool,
    /// More scripts for the player. `WISH` and `JUMP` in them stand for the scheme's controls.
    pub player_scripts: Vec<String>,
    free_keys: Vec<&'static str>,
    actions: serde_json::Map<String, Json>,
    pub entities: Vec<Json>,
    pub solution: Vec<Move>,
    /// The middle of the far edge of what is built so far.
    pub at: Vec3,
}

impl Builder {
    pub fn new(seed: u64, is_twin: bool, may_be_side_on: bool) -> Self {
        let mut random = Random::guest(seed);
        let mut draw = |low: f32, high: f32| {
            low + (high - low) * (random.draw() >> 8) as f32 / (1 << 24) as f32
        };
        let schemes = [
            Scheme::Actions,
            Scheme::Rebound,
            Scheme::RawKeys,
            Scheme::CameraRelative,
            Scheme::SideOn,
        ];
        let (scheme, yaw, gravity) = (
            schemes[draw(0.0, if may_be_side_on { 5.0 } else { 4.0 }) as usize],
            draw(0.0, 360.0),
            draw(14.0, 32.0),
        );
        Self {
            is_twin,
            scheme,
            // Keyboard movement reaches full speed only in eight directions.
            yaws: [
                if scheme == Scheme::RawKeys { (yaw / 45.0).round() * 45.0 } else { yaw },
                draw(0.0, 360.0),
            ],
            speed: draw(3.0, 8.0),
            jump_speed: (2.0 * gravity * draw(0.8, 1.8)).sqrt(),
            gravity,
            air_jumps: u32::from(draw(0.0, 1.0) < 0.25),
            radius: draw(0.28, 0.45),
            height: draw(1.2, 1.9),
            air_control: draw(0.15, 0.6),
            kill_height: -15.0,
            dash: None,
            is_chain: false,
            player_scripts: Vec::new(),
            free_keys: vec!["q", "e", "r", "c", "v", "b", "1", "shift", "ctrl", "enter"],
            actions: serde_json::Map::new(),
            entities: Vec::new(),
            solution: Vec::new(),
            at: Vec3::ZERO,
            random,
        }
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.random.draw() >> 8) as f32 / (1 << 24) as f32
    }

    pub fn pick(&mut self, count: usize) -> usize {
        self.between(0.0, count as f32) as usize
    }

    /// A random sideways offset, which is zero in a side-scrolling game.
    pub fn aside(&mut self, most: f32) -> f32 {
        self.between(-most, most) * f32::from(self.scheme != Scheme::SideOn)
    }

    /// Takes a key that is not in use. Scripts read it directly, or through a new action.
    pub fn button(&mut self) -> Button {
        let at = self.pick(self.free_keys.len());
        let key = self.free_keys.remove(at);
        if self.scheme == Scheme::RawKeys || self.pick(3) == 0 {
            let [pressed, held] = ["key_pressed", "key"].map(|it| format!("{it}(\"{key}\")"));
            return Button { key, pressed, held };
        }
        let name = ["primary", "secondary", "third", "fourth"][self.actions.len()];
        self.actions.insert(name.into(), json!({"bindings": [format!("key:{key}")]}));
        let [pressed, held] = ["pressed", "action"].map(|it| format!("{it}(\"{name}\")"));
        Button { key, pressed, held }
    }

    pub fn turn(&self) -> Quat {
        Quat::from_rotation_y(self.yaws[0].to_radians())
    }

    pub fn jump_height(&self) -> f32 {
        (1 + self.air_jumps) as f32 * (self.jump_speed - self.gravity / 120.0).powi(2)
            / (2.0 * self.gravity)
    }

    /// The widest gap that can be cleared to ground `rise` higher, with the capsule's overhang at both ends.
    pub fn longest_jump(&self, rise: f32) -> f32 {
        let (arcs, up) = ((1 + self.air_jumps) as f32, self.jump_speed - self.gravity / 120.0);
        self.speed * arcs * (up + (up * up - 2.0 * self.gravity * rise / arcs).sqrt())
            / self.gravity
            + 1.2 * self.radius
    }

    pub fn impossible_gap(&self, rise: f32) -> f32 {
        1.1 * self.longest_jump(rise - self.radius) + self.radius + 0.4
    }

    pub fn add(&mut self, entity: Json) {
        self.entities.push(with(entity, json!({"parent": "Level"})));
    }

    pub fn solid(name: &str, min: Vec3, max: Vec3) -> Json {
        block(name, min.midpoint(max).into(), (max - min).abs().into())
    }

    pub fn block(&mut self, min: Vec3, max: Vec3) {
        self.add(Self::solid("Block", min, max));
    }

    /// Extends the floor, and returns the middle of the new part's top.
    pub fn floor(&mut self, length: f32, width: f32) -> Vec3 {
        self.block(
            self.at - Vec3::new(0.0, 0.5, width / 2.0),
            self.at + Vec3::new(length, 0.0, width / 2.0),
        );
        self.at.x += length;
        self.at - Vec3::X * length / 2.0
    }

    /// From one top edge to the other.
    pub fn ramp(&mut self, from: Vec3, to: Vec3, width: f32) {
        let (low, high) = if from.x < to.x { (from, to) } else { (to, from) };
        let (way, length) = (high - low).normalize_and_length();
        let centre = from.midpoint(to) - Vec3::Z.cross(way) * 0.1;
        self.add(with(
            block("Ramp", centre.into(), [length, 0.2, width]),
            json!({"components": {"transform": {"rotation": [0, 0, way.y.asin().to_degrees()]}}}),
        ));
    }

    pub fn hazard(&mut self, min: Vec3, max: Vec3) {
        self.add(scripted(trigger(Self::solid("Fire", min, max), "hazard"), HAZARD_SCRIPT));
    }

    /// Makes an entity move back and forth.
    pub fn shuttle(&mut self, entity: Json, travel: Vec3, speed: f32, more: &str) {
        let vars = json!({"from": entity["components"]["transform"]["position"], "travel": travel, "pace": 1.8 * speed / travel.length(), "phase": self.between(0.0, 6.0)});
        self.add(scripted(
            with(entity, json!({"vars": vars, "components": {"body": {"motion": "kinematic"}}})),
            &format!("{SHUTTLE_SCRIPT}{more}"),
        ));
    }

    pub fn goal(&mut self, feet: Vec3) {
        self.add(trigger(block("Goal", (feet + Vec3::Y * 0.5).into(), [0.6; 3]), "goal"));
        self.solution.push(Move::Go(feet));
    }

    /// Adds to the solution.
    pub fn play(&mut self, play: impl Fn(&mut Solver) -> bool + Send + Sync + 'static) {
        self.solution.push(Move::Play(Arc::new(play)));
    }

    /// Wander expressions for the direction to walk in, and for a press of the jump button.
    pub fn controls(&self) -> (&'static str, &'static str) {
        match self.scheme {
            Scheme::Actions => ("(axis(\"move\").x, 0, -axis(\"move\").y)", "pressed(\"jump\")"),
            Scheme::Rebound => ("(axis(\"go\").y, 0, axis(\"go\").x)", "pressed(\"hop\")"),
            Scheme::RawKeys => {
                ("(held(\"h\") - held(\"f\"), 0, held(\"g\") - held(\"t\"))", "key_pressed(\"z\")")
            }
            Scheme::CameraRelative => (
                "turned(axis(\"move\"), find(\"Camera\").rotation.y * pi / 180)",
                "pressed(\"jump\")",
            ),
            Scheme::SideOn => ("lane * axis(\"run\")", "pressed(\"hop\")"),
        }
    }

    /// The player starts at the origin.
    pub fn game(&self) -> Game {
        let game = Game::empty();
        let (wish, jumps) = self.controls();
        let helpers = "fn held(name)\n if key(name) then return 1 end\n return 0\nend\nfn turned(v, a)\n return (v.x * cos(a) - v.y * sin(a), 0, -v.x * sin(a) - v.y * cos(a))\nend\nvar lane = (0, 0, 0)\nvar abyss = 0";
        let actions = match self.scheme {
            Scheme::Rebound => {
                json!({"taunt": {"bindings": ["key:space"]}, "go": {"type": "axis2d", "bindings": ["ijkl"]}, "hop": {"bindings": ["key:x"]}})
            }
            Scheme::SideOn => {
                json!({"run": {"type": "axis", "bindings": ["leftright"]}, "hop": {"bindings": ["key:up"]}})
            }
            _ if self.actions.is_empty() => Json::Null,
            _ => InputMap::standard_json()["actions"].take(),
        };
        if actions.is_object() {
            let actions = with(actions, self.actions.clone().into());
            game.write("input.json", json!({"version": 1, "actions": actions}).to_string());
        }
        let character = json!({"moveSpeed": self.speed, "jumpSpeed": self.jump_speed, "gravity": self.gravity, "radius": self.radius, "height": self.height, "airControl": self.air_control});
        let player = json!({"name": "Player", "tags": ["player"], "vars": {"air_jumps": self.air_jumps, "lane": self.turn() * Vec3::X, "abyss": self.kill_height},
            "components": {"transform": {"position": [0, self.height / 2.0, 0]}, "mesh": {"mesh": "capsule"}, "character": character}});
        let camera = json!({"name": "Camera", "components": {"transform": {"position": [0, 20, 0], "rotation": [-50, self.yaws[1], 0]}, "camera": {}}});
        let sources =
            std::iter::once(RESPAWN_SCRIPT).chain(self.player_scripts.iter().map(|it| &**it));
        let behaviors = Vec::from_iter(sources.enumerate().map(|(at, source)| {
            let name = if at == 0 { "Script".into() } else { format!("Script {at}") };
            let helpers = if source.contains("WISH") { helpers } else { "" };
            let source = source.replace("WISH", wish).replace("JUMP", jumps);
            json!({"name": name, "source": format!("{helpers}{source}\n")})
        }));
        let first = [
            json!({"name": "Level", "components": {"transform": {"rotation": [0, self.yaws[0], 0]}}}),
            with(player, json!({"behaviors": behaviors})),
            scripted(camera, "on tick\n rotate self by (0, 20 * dt, 0)\nend\n"),
        ];
        game.write(
            SCENE,
            SceneFile::text_of(
                "Generated",
                first.into_iter().chain(self.entities.clone()).collect(),
            ),
        );
        game
    }
}
