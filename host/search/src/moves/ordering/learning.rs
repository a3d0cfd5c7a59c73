//! Plays what the search has planned, and changes the guide after each failure.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use playcrew_game::TICKS_PER_SECOND;
use playcrew_routes::{Guide, LinkId, Obstruction, grown};
use playcrew_scene::Bounds;

use super::Ordering;
use crate::moves::Doubt;
use crate::moves::node::{Node, Stage};
use crate::moves::playing::{Failure, Played, Task};
use crate::moves::situation::Situation;

const MAX_OBSTRUCTIONS: usize = 200;
/// In metres.
const OBSTRUCTION_SPREAD: f32 = 0.8;
/// The longest that one errand may take to play.
const MAX_ERRAND_TICKS: u32 = 600 * TICKS_PER_SECOND;

impl<'a> Ordering<'_, 'a> {
    /// Plays a node's pending errand for real. Returns false, and ends the node, if that fails.
    pub(super) fn realise(&mut self, node: &mut Node<'a>) -> bool {
        let Some(id) = node.pending else { return true };
        let mut earlier = Node { works: BTreeMap::new(), ..node.clone() };
        let played = self.play_errand(&mut earlier, id);
        match played {
            Some(played) => (node.played, node.pending) = (Arc::new(played), None),
            None => node.stage = Stage::Done,
        }
        node.pending.is_none()
    }

    /// Plays an errand, and again for as long as each failure teaches something.
    pub(super) fn play_errand(&mut self, node: &mut Node<'a>, id: LinkId) -> Option<Played<'a>> {
        while self.context.may_go_on() {
            match self.play(node, Some(id)) {
                Ok(played) => return played,
                Err(Failure::NoRoute | Failure::NoFinish) => break,
                Err(Failure::Missed(link) | Failure::TooLate(link)) if link == id => break,
                Err(_) => {}
            }
        }
        None
    }

    /// Plays an errand, or else on to the goals, and learns from a failure. Gives `None` for a finish.
    pub(super) fn play(
        &mut self,
        node: &mut Node<'a>,
        errand: Option<LinkId>,
    ) -> Result<Option<Played<'a>>, Failure> {
        let guide = Guide { errands: Vec::from_iter(errand), ..node.own_guide(&self.guide) };
        let (from, graph) = (&*node.played, &node.situation.graph);
        let task =
            Task { from, graph, guide, finishes: errand.is_none(), max_ticks: MAX_ERRAND_TICKS };
        let failure = match self.context.play(task) {
            Ok(played) if played.is_finished => {
                self.guide.obstructions.extend(node.false_ground());
                self.winner = Some(played).filter(|_| self.context.seeks_goal);
                return Ok(None);
            }
            Ok(played) => return Ok(Some(played)),
            Err(failure) => failure,
        };
        let obstructions = self.guide.obstructions.len();
        match failure {
            Failure::Obstructed(obstruction) => {
                let (Obstruction::Ground(place)
                | Obstruction::Leap([place, _])
                | Obstruction::Landing([place, _])) = obstruction;
                let known = &mut self.guide.obstructions;
                if known.len() < self.first_obstructions + MAX_OBSTRUCTIONS {
                    known.extend(lessons(obstruction, known, &node.situation));
                }
                if known.len() == obstructions {
                    self.doubts.push(Doubt::Unplayable(place));
                    return Err(Failure::NoRoute);
                }
            }
            Failure::Missed(id) | Failure::TooLate(id) if id < self.guide.links.len() => {
                if matches!(failure, Failure::Missed(_)) {
                    let link = &mut self.guide.links[id];
                    let opening = self
                        .context
                        .rehearse(&node.situation.settled.snapshot, |it| it.opening(link));
                    self.doubts.extend(opening.map(|_| Doubt::Unplayable(link.start)));
                    link.is_conditional = true;
                }
                if node.works.insert(id, false) == Some(false) {
                    return Err(Failure::NoRoute);
                }
                node.reach_version = None;
            }
            Failure::Missed(_) | Failure::TooLate(_) => return Err(Failure::NoRoute),
            Failure::BadLuck => {
                self.doubts.push(Doubt::BadLuck);
                return Err(Failure::NoRoute);
            }
            Failure::NoRoute | Failure::NoFinish => {}
        }
        node.stage = node.stage.min(Stage::QuickMoves);
        Err(failure)
    }
}

/// What to rule out after a failure, beyond what is known.
fn lessons(failed: Obstruction, known: &[Obstruction], situation: &Situation) -> Vec<Obstruction> {
    let mut all = vec![failed];
    match failed {
        // A walk may only graze the ground that was ruled out, so the ground round it is next.
        Obstruction::Ground(place) if known.contains(&failed) => {
            let ways = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
            all.extend(ways.map(|it| Obstruction::Ground(place + it * OBSTRUCTION_SPREAD)));
        }
        // If leaps into a trigger keep failing, its script is the likely cause.
        Obstruction::Leap([_, end]) => {
            let zones = situation
                .things
                .iter()
                .filter(|it| !it.is_solid)
                .map(|it| grown(it.bounds, Vec3::Y));
            let spoils = |zone: &Bounds| {
                let ends_in_it = |it: &&Obstruction| matches!(it, Obstruction::Leap([_, end]) if zone.distance(*end) == 0.0);
                zone.distance(end) == 0.0 && known.iter().filter(ends_in_it).count() >= 2
            };
            all.extend(zones.filter(spoils).map(|it| Obstruction::Landing([it.min, it.max])));
        }
        _ => {}
    }
    all.retain(|it| !known.contains(it));
    all
}
