//! Findings and edits in words, with the axes and units of the designer's editor.

use glam::Vec3;
use playcrew_project::counted;
use playcrew_project::json::round;
use playcrew_results::{Edit, Remedy, position};
use playcrew_scene::EditorAxes;

use super::{Cause, Fault, Leak};
use crate::gap::Gap;
use crate::obstacle::Obstacle;
use crate::players::NEWCOMER;
use crate::site::Object;

const MAX_NAMES: usize = 3;

#[derive(Clone, Copy)]
pub struct Words {
    pub axes: EditorAxes,
    pub jump_height: f32,
    /// The player has more buttons than a jump, so a reach is only that of a plain jump.
    pub has_other_moves: bool,
}

fn metres(length: f32) -> String {
    format!("{} m", round(length, 1))
}

fn listed(objects: &[Object]) -> String {
    let mut names = Vec::from_iter(objects.iter().take(MAX_NAMES).map(|it| it.name.clone()));
    names
        .extend((objects.len() > MAX_NAMES).then(|| format!("{} more", objects.len() - MAX_NAMES)));
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

impl Words {
    /// A length that is to be typed into the editor.
    fn amount(self, length: f32) -> String {
        match self.axes.units_per_metre {
            1.0 => format!("{} m", round(length, 2)),
            units => format!("{} m ({} units)", round(length, 2), round(length * units, 0)),
        }
    }

    fn triple(vector: Vec3, decimals: i32) -> String {
        let [x, y, z] = vector.to_array().map(|it| round(it, decimals) + 0.0);
        format!("({x}, {y}, {z})")
    }

    pub fn place(self, point: Vec3) -> String {
        Self::triple(self.axes.point(point), i32::from(self.axes.units_per_metre < 10.0))
    }

    fn direction(self, ours: Vec3) -> String {
        let own = self.axes.direction(ours.normalize_or_zero());
        let at = own.abs().max_position();
        match own[at].abs() > 0.999 {
            true if ours.y.abs() > ours.with_y(0.0).length() => {
                if ours.y > 0.0 { "up" } else { "down" }.into()
            }
            true => {
                format!("toward {}{}", if own[at] > 0.0 { '+' } else { '-' }, ['X', 'Y', 'Z'][at])
            }
            false => format!("along {}", Self::triple(own, 2)),
        }
    }

    /// `gap` is the one that the edit narrows, if any.
    fn edit(self, edit: &Edit, gap: Option<&Gap>) -> String {
        // A name says more than a direction that is along no axis.
        let direction = |ours: Vec3| {
            let (text, gap) = (self.direction(ours), gap.filter(|it| it.sides[0] != it.sides[1]));
            let along = gap.map_or(0.0, |it| it.direction.dot(ours.normalize_or_zero()));
            match gap.filter(|_| text.starts_with("along") && along.abs() > 0.8) {
                Some(gap) => format!("toward {}", gap.sides[usize::from(along > 0.0)].name),
                None => text,
            }
        };
        match edit {
            Edit::Move { entity, by, .. } => {
                let by = position(by);
                format!("Move {entity} {} {}", self.amount(by.length()), direction(by))
            }
            Edit::Stretch { entity, toward, by, .. } => {
                let (toward, amount) = (position(toward), self.amount(by.0.abs() as f32));
                match (by.0 > 0.0, toward.y) {
                    (true, 0.9..) => format!("Raise the top of {entity} by {amount}"),
                    (true, _) => format!("Stretch {entity} {amount} {}", direction(toward)),
                    (false, ..-0.9) => format!("Raise the underside of {entity} by {amount}"),
                    (false, _) => format!(
                        "Shorten {entity} by {amount}, on the side that faces {}",
                        direction(toward).trim_start_matches("toward ")
                    ),
                }
            }
            Edit::Add { position: centre, size, yaw, .. } => {
                let size = self
                    .axes
                    .point(position(size))
                    .abs()
                    .to_array()
                    .map(|it| round(it, 2).to_string());
                let unit = if self.axes.units_per_metre == 1.0 { "m" } else { "units" };
                let turn = if yaw.0 == 0.0 {
                    String::new()
                } else {
                    format!(", turned {}°", round(yaw.0, 0))
                };
                format!(
                    "Add a block of {} {unit} at {}{turn}",
                    size.join(" by "),
                    self.place(position(centre))
                )
            }
            Edit::Set { entity, param, from, to, .. } => {
                format!("Change {entity}.{param} from {from} to {to}")
            }
        }
    }

    pub fn remedy(self, fault: &Fault, edits: &[Edit]) -> Remedy {
        let summary = match edits {
            [Edit::Add { position: first, .. }, .., Edit::Add { position: last, .. }] => {
                let [first, last] = [first, last].map(|it| self.place(position(it)));
                format!("Add {} blocks as steps, from {first} to {last}.", edits.len())
            }
            _ => Vec::from_iter(edits.iter().map(|it| self.edit(it, fault.gap()) + ".")).join(" "),
        };
        Remedy { summary, edits: edits.into() }
    }

    fn gap(self, gap: &Gap) -> String {
        let [from, to] = gap.sides.each_ref().map(|it| &it.name);
        let (player, width) =
            (if self.has_other_moves { "a plain jump" } else { "the player" }, metres(gap.width));
        let span = match from == to {
            true => format!("The gap in {from} at {}", self.place(gap.middle())),
            false => format!("{from} to {to}"),
        };
        let height = match gap.rise {
            0.25.. => format!(" and {} up", metres(gap.rise)),
            ..-0.25 => format!(" and {} down", metres(-gap.rise)),
            _ => String::new(),
        };
        let jumps = format!("{player} gets {} high", metres(self.jump_height));
        match (gap.reach, &gap.hazard) {
            (Some(reach), Some(hazard)) => {
                format!("{} is {width} across, and {player} clears {}", hazard.name, metres(reach))
            }
            (Some(reach), None) if gap.width > 0.3 => {
                let at_that_height = if height.is_empty() { "" } else { " at that height" };
                format!(
                    "{span} is {width}{height}, and {player} clears {}{at_that_height}",
                    metres(reach)
                )
            }
            _ if from == to => format!(
                "The ledge of {to} at {} is {} high, and {jumps}",
                self.place(gap.middle()),
                metres(gap.rise)
            ),
            _ => format!("{to} is {} above {from}, and {jumps}", metres(gap.rise)),
        }
    }

    /// A sentence with no full stop.
    pub fn obstacle(self, obstacle: &Obstacle) -> String {
        match obstacle {
            Obstacle::Gap(gap) => self.gap(gap),
            Obstacle::Door { door, opener: None, .. } => {
                format!("{} blocks the way, and nothing that was tried opens it", door.name)
            }
            Obstacle::Door { door, opener: Some(opener), .. } => {
                let (door, key) = (&door.name, &opener.object.name);
                match &opener.obstacle {
                    Some(it) => format!(
                        "{door} stays shut, and {key} cannot be got to: {}",
                        self.obstacle(it)
                    ),
                    None => format!("{door} stays shut, and {key} is behind it"),
                }
            }
            Obstacle::Wall { wall, point } => {
                format!("{} blocks the way at {}", wall.name, self.place(*point))
            }
            Obstacle::LowRoof { roof, height, .. } => {
                format!(
                    "There is {} under {}, which is too low for the player",
                    metres(*height),
                    roof.name
                )
            }
            Obstacle::Narrow { sides, width, .. } => {
                format!(
                    "There is {} m between {}, which is too narrow for the player",
                    round(*width, 2),
                    listed(sides)
                )
            }
            Obstacle::TooHigh { thing, floor, height, reach, .. } => format!(
                "{} is {} above {}, and the player's head gets to {}",
                thing.name,
                metres(*height),
                floor.name,
                metres(*reach)
            ),
            Obstacle::Inside { thing, solid, .. } => {
                format!("{} is inside {}", thing.name, solid.name)
            }
            Obstacle::TooFar { thing, floor, metres: distance, .. } => {
                format!(
                    "{} is {} from {}, the nearest ground, and no jump gets to it",
                    thing.name,
                    metres(*distance),
                    floor.name
                )
            }
        }
    }

    fn leak(self, leak: &Leak, at: Vec3) -> String {
        let place = self.place(at);
        let cause = match leak {
            Leak::Hole { floors, size } => {
                format!(
                    "through a hole of {} by {} at {place}, beside {}",
                    round(size[0], 1),
                    metres(size[1]),
                    listed(floors)
                )
            }
            Leak::LowWall(it) => format!(
                "over {}. Its top is {} above {}, and the player gets {} high",
                it.wall.name,
                metres(it.height),
                it.from.name,
                metres(self.jump_height)
            ),
            Leak::WallGap(it) => {
                format!(
                    "through a gap of {} between {}, at {place}",
                    metres(it.width()),
                    listed(&super::distinct(it.sides.clone()))
                )
            }
            Leak::ShortHazard { hazard, places: 1 } => {
                format!("at {place}, where {} ends too soon to catch the fall", hazard.name)
            }
            Leak::ShortHazard { hazard, places } => {
                format!(
                    "past the end of {}, at {place} and {}",
                    hazard.name,
                    counted(places - 1, "other place")
                )
            }
            Leak::OpenEdges { floors } => format!(
                "from the edge of {}, with no wall and no KillZone to stop it",
                listed(floors)
            ),
        };
        format!("A player can fall out of the world {cause}")
    }

    /// The finding in a sentence or two.
    pub fn summary(self, fault: &Fault) -> String {
        let text = match &fault.cause {
            Cause::Blocked { obstacle, is_goal: true, .. } => self.obstacle(obstacle),
            Cause::Blocked { target: thing, obstacle, .. }
            | Cause::Pickup { pickup: thing, obstacle } => {
                match obstacle.objects().contains(&thing) {
                    true => self.obstacle(obstacle),
                    false => {
                        format!("{} cannot be got to. {}", thing.name, self.obstacle(obstacle))
                    }
                }
            }
            Cause::HardJump { gap, tally } => match tally.and_then(|it| it.rate()) {
                Some(rate) => format!(
                    "{}. Players fail it on {:.0}% of their tries",
                    self.gap(gap),
                    100.0 * rate
                ),
                None => format!("{}. Not even a perfect bot made it", self.gap(gap)),
            },
            Cause::Trap { floor, obstacle } => {
                format!(
                    "A player on {} at {} cannot go on. {}",
                    floor.name,
                    self.place(fault.position),
                    self.obstacle(obstacle)
                )
            }
            Cause::Leak(leak) => self.leak(leak, fault.position),
            Cause::Shortcut { by, bypassed, seconds, .. } => {
                let past = if bypassed.is_empty() {
                    String::new()
                } else {
                    format!(", and goes past {}", listed(bypassed))
                };
                format!(
                    "A shortcut by {} at {} saves {seconds:.0} s{past}",
                    listed(by),
                    self.place(fault.position)
                )
            }
            Cause::Plain { finding, objects } => {
                // Its own words give the place along our axes.
                let ours = playcrew_project::json::to_value(finding.positions.first()).to_string();
                let summary =
                    finding.to_record().summary.replace(&ours, &self.place(fault.position));
                let summary = match &fault.tunable {
                    Some(it) if it.persona == NEWCOMER => {
                        summary.replacen("Players", "Newcomers", 1)
                    }
                    _ => summary,
                };
                let others = Vec::from_iter(
                    objects.iter().filter(|it| !summary.contains(&it.name)).cloned(),
                );
                if others.is_empty() {
                    summary
                } else {
                    format!("{summary}, at {}", listed(&others))
                }
            }
        };
        text + "."
    }

    pub fn details(self, fault: &Fault) -> String {
        match &fault.cause {
            Cause::Blocked { target, .. } => {
                format!("The search ran out of things to try, and found no way to {}.", target.name)
            }
            Cause::HardJump { tally: Some(it), .. } => {
                format!(
                    "The default persona failed {} of {} tries, counted up to its first success in each run.",
                    it.failures, it.tries
                )
            }
            Cause::HardJump { tally: None, .. } => {
                "It may be possible, and only with exact play.".into()
            }
            Cause::Trap { .. } => {
                "The replay ends there, alive. No try from there led on to the goal.".into()
            }
            Cause::Leak(_) => {
                "No ground, hazard or script of the level's own catches the fall.".into()
            }
            Cause::Shortcut { required: Some(it), .. } => {
                format!("The replay never touches {}, which is required.", it.name)
            }
            Cause::Shortcut { .. } => {
                "It may be meant. The other figures are of players who do not take it.".into()
            }
            Cause::Pickup { .. } => {
                "No run took it, and the search ran out of things to try.".into()
            }
            Cause::Plain { finding, .. } => finding.to_record().details,
        }
    }
}
