//! How the built-in bots get about, as well or as badly as their persona plays.

mod hands;
mod terrain;
mod way;

use playcrew_guest::policy::{Persona, run};
use playcrew_guest::{Vec2, random};

pub use hands::Hands;
use terrain::Obstacle;
pub use terrain::{Body, flat};
pub use way::Way;

const WORST_AIM_DEGREES: f32 = 35.0;
/// How far off a jump can be for a player with no skill.
const WORST_TIMING_SECONDS: f32 = 0.16;

pub struct Walker {
    persona: Persona,
    hands: Hands,
    way: Way,
    next_decision: f32,
    deaths: u32,
    /// A heading that is held, whatever the aim, until a time.
    detour: Option<(Vec2, f32)>,
}

impl Walker {
    pub fn new(persona: Persona) -> Self {
        // Players do not all set off on the same tick, and so meet moving things at other times.
        let next_decision = random::between(0.0, 1.0) + persona.reaction_time;
        Self {
            persona,
            hands: Hands::on(run::controls()),
            way: Way::default(),
            next_decision,
            deaths: 0,
            detour: None,
        }
    }

    /// Plays one tick. At each decision `aim` gives the heading that is wanted, or `None` to wander.
    pub fn play(&mut self, time: f32, aim: impl FnOnce(&Body, &mut Way) -> Option<Vec2>) {
        if run::deaths() != self.deaths {
            (self.deaths, self.way, self.detour) = (run::deaths(), Way::default(), None);
            self.hands.steer(Vec2::ZERO);
            self.next_decision = time + self.persona.reaction_time + random::between(0.0, 0.5);
        }
        if time >= self.next_decision
            && let Some(body) = run::player().and_then(Body::of)
        {
            self.next_decision = time + self.persona.reaction_time;
            let wanted = aim(&body, &mut self.way);
            self.choose(&body, wanted, time);
        }
        self.hands.act(time);
    }

    fn choose(&mut self, body: &Body, aim: Option<Vec2>, time: f32) {
        let Persona { skill, reaction_time, curiosity, .. } = self.persona;
        let wanted = aim.unwrap_or(self.hands.heading());
        if body.is_airborne {
            return self.steer_in_the_air(body, wanted, time);
        }
        let detour_ended = self.detour.map_or(f32::MIN, |(_, until)| until);
        let breaks_free = run::stuck() && time > detour_ended + 1.0;
        if breaks_free {
            self.start_detour(time + random::between(0.8, 2.0));
        } else if time > detour_ended && (aim.is_none() || random::chance(0.04 * curiosity)) {
            self.start_detour(time + 0.5 + curiosity);
        }
        let detour = self.detour.filter(|(_, until)| time < *until).map(|(heading, _)| heading);
        let wanted = detour.unwrap_or(wanted);
        let steered =
            (wanted + terrain::push_from_hazards(body, wanted, skill)).normalize_or(wanted);

        // Where the ground ends ahead, one that has any more of it to the side is preferred.
        let stride = body.speed * reaction_time;
        let heading = body.passable_heading(steered, wanted, stride, detour.is_none());
        let slip = random::between(-1.0, 1.0) * (WORST_AIM_DEGREES * (1.0 - skill)).to_radians();
        match body.obstacle(heading, stride + body.lead(Obstacle::Hurdle)) {
            Some((distance, kind @ (Obstacle::Gap | Obstacle::Hurdle))) => {
                // Players line a jump up with more care than a walk.
                self.hands.steer(heading.rotate(Vec2::from_angle(slip / 3.0)));
                let late = random::between(-1.0, 1.0) * WORST_TIMING_SECONDS * (1.0 - skill);
                let delay = (distance - body.lead(kind)) / body.speed + late;
                if delay < reaction_time + WORST_TIMING_SECONDS {
                    self.hands.jump_at(time + delay.max(0.0));
                }
            }
            _ => self.hands.steer(heading.rotate(Vec2::from_angle(slip))),
        }
        (breaks_free && random::chance(0.4 + 0.5 * skill)).then(|| self.hands.jump_at(time));
    }

    /// Lets go over ground that it would otherwise overshoot, and tries a second jump over none.
    fn steer_in_the_air(&mut self, body: &Body, wanted: Vec2, time: f32) {
        let heading = self.hands.heading().try_normalize().unwrap_or(wanted);
        if body.has_ground_at(Vec2::ZERO) {
            let overshoots = body.is_falling
                && !body.has_ground_at(heading * body.speed * self.persona.reaction_time);
            self.hands.steer(if overshoots { Vec2::ZERO } else { heading });
        } else if body.is_falling {
            self.hands.steer(heading);
            self.hands.jump_at(time);
        }
    }

    fn start_detour(&mut self, until: f32) {
        self.detour = Some((Vec2::from_angle(random::between(0.0, std::f32::consts::TAU)), until));
        self.way = Way::default();
    }
}
