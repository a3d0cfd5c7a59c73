//! A bot that heads for the nearest ground it has not been on.

use std::collections::BTreeSet;

use playcrew_guest::policy::{Description, Persona, Policy, run, senses};
use playcrew_guest::{Value, Vec2, Vec3, export_policy, random};
use steering::{Body, Walker, flat};

const CELL: f32 = 2.0;
/// How many cells it looks over in each direction, and how many of them it tests for ground.
const SIGHT: i32 = 12;
const MOST_TESTED: usize = 60;
const ARRIVED_WITHIN: f32 = 1.2;
/// A place that takes longer than this is taken to be out of reach.
const SECONDS_PER_PLACE: f32 = 5.0;

struct Explorer {
    persona: Persona,
    walker: Walker,
    /// Visited, or given up on.
    known: BTreeSet<[i32; 2]>,
    /// With the time at which it was chosen.
    place: Option<(Vec3, f32)>,
}

fn cell(point: Vec3) -> [i32; 2] {
    (flat(point - run::level_bounds().min) / CELL).floor().as_ivec2().into()
}

fn choose(known: &mut BTreeSet<[i32; 2]>, body: &Body) -> Option<Vec3> {
    let ([x, z], level) = (cell(body.feet), run::level_bounds());
    let centre = |[x, z]: [i32; 2]| {
        Vec3::new(
            level.min.x + (x as f32 + 0.5) * CELL,
            body.feet.y,
            level.min.z + (z as f32 + 0.5) * CELL,
        )
    };
    let around = (-SIGHT..=SIGHT).flat_map(|dx| (-SIGHT..=SIGHT).map(move |dz| [x + dx, z + dz]));
    let unknown = around
        .filter(|it| !known.contains(it) && flat(level.nearest(centre(*it))) == flat(centre(*it)));
    let mut scored: Vec<_> = unknown
        .map(|it| (centre(it).distance(body.feet) * random::between(0.8, 1.2), it))
        .collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    scored.into_iter().take(MOST_TESTED).find_map(|(_, it)| {
        known.insert(it);
        let offset: Vec2 = flat(centre(it) - body.feet);
        let ground = senses::raycast(centre(it) + Vec3::Y * 2.0, Vec3::NEG_Y, 6.0)
            .map_or(centre(it), |hit| hit.point);
        body.can_stand_at(offset).then_some(ground)
    })
}

impl Policy for Explorer {
    fn describe() -> Description {
        Description::new("explorer", "Heads for the nearest ground that it has not been on.")
    }

    fn start(persona: Persona, _options: &Value) -> Self {
        Self { persona, walker: Walker::new(persona), known: BTreeSet::new(), place: None }
    }

    fn decide(&mut self, time: f32) {
        self.walker.play(time, |body, way| {
            self.known.insert(cell(body.feet));
            let is_over = |(place, since): (Vec3, f32)| {
                flat(place - body.feet).length() < ARRIVED_WITHIN
                    || time - since > SECONDS_PER_PLACE
                    || run::stuck()
            };
            if self.place.is_none_or(is_over) {
                self.place = choose(&mut self.known, body).map(|place| (place, time));
            }
            let (next, _) =
                way.follow(body, self.place?.0, body.speed * self.persona.reaction_time);
            flat(next - body.feet).try_normalize()
        });
    }
}

export_policy!(Explorer);
