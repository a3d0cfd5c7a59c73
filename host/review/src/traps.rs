//! Says what holds a player in a softlock, and gives other findings their objects.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_playtest::Attempt;
use playcrew_project::Result;
use playcrew_results::{Edit, Finding, FindingKind, Replay, StateChange, Trap, position};

use crate::crossing::first_obstacle;
use crate::edits::shift;
use crate::fault::{Cause, Fault, distinct};
use crate::obstacle::Obstacle;
use crate::route::Route;
use crate::site::{Object, Site, flat_distance};

/// A checkpoint is moved to where the player has this many metres of ground all round.
const RESPAWN_ROOM: f32 = 0.8;

impl Site<'_> {
    fn named(&self, name: &str, near: Vec3) -> Option<Object> {
        let distance = |id: &u32| self.state.bounds(*id).distance(near);
        let all = self.state.scene().iter().filter(|it| it.name == name).map(|it| it.id);
        all.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|id| self.object(id))
    }

    /// A finding in its own words, with the objects that it names or lies on.
    pub fn plain(&self, finding: &Finding) -> Fault {
        let at = finding.positions.first().map_or(self.level.rules.start, position);
        let names = match &finding.kind {
            FindingKind::Deaths { cause: name, .. } | FindingKind::Skip { checkpoint: name } => {
                vec![name]
            }
            FindingKind::Softlock { trap: Trap::DeathLoop { checkpoint, cause, .. }, .. } => {
                checkpoint.iter().chain([cause]).collect()
            }
            FindingKind::Softlock { trap: Trap::Stranded(changes), .. } => {
                Vec::from_iter(changes.iter().filter_map(|it| match it {
                    StateChange::Var { entity, .. } => entity.as_ref(),
                    StateChange::State { entity, .. } | StateChange::Gone { entity } => {
                        Some(entity)
                    }
                }))
            }
            _ => Vec::new(),
        };
        let mut objects = distinct(names.into_iter().filter_map(|it| self.named(it, at)));
        if objects.is_empty() && !finding.positions.is_empty() {
            objects.extend(self.floor(at).or_else(|| self.floor(at + self.abilities.to_feet)));
        }
        Fault::new(
            Cause::Plain { finding: finding.clone(), objects },
            (at, self.level.place_of(at)),
            Vec::new(),
        )
    }

    pub fn softlock(
        &self,
        (finding, replay): (&Finding, &Replay),
        route: Option<&Route>,
    ) -> Result<Fault> {
        let mut fault = self.plain(finding).with_replay(replay.clone());
        if let FindingKind::Softlock { trap: Trap::DeathLoop { checkpoint, .. }, .. } =
            &finding.kind
        {
            let checkpoint = checkpoint.as_ref().and_then(|it| self.named(it, fault.position));
            fault.candidates.extend(
                checkpoint
                    .zip(route)
                    .and_then(|(it, route)| self.safer_checkpoint(&it, fault.position, route)),
            );
            return Ok(fault);
        }
        let mut attempt = Attempt::replaying(self.level, replay)?;
        attempt.play_out(replay);
        let (site, feet) = (
            Site::new(self.level, attempt.state(), self.guide),
            self.abilities.feet(attempt.state()),
        );
        let reached = site.reached_from(&[feet]);
        let on_route = BTreeSet::from_iter(
            route
                .iter()
                .flat_map(|it| &it.samples)
                .filter(|it| it.is_grounded)
                .filter_map(|it| site.patch_at(it.feet)),
        );
        // A trap that the route does not pass through is left by getting back onto it.
        let obstacle = first_obstacle(&site, &reached, &on_route)
            .filter(|it| matches!(it, Obstacle::Gap(_)))
            .or_else(|| {
                site.obstacle_before(&reached, &Vec::from_iter(attempt.recorder.goals.pending()))
            });
        let Some((obstacle, floor)) = obstacle.zip(site.floor(feet)) else { return Ok(fault) };
        let candidates = site.ways_past(&obstacle, &reached);
        let diagnosed = Fault::new(
            Cause::Trap { floor, obstacle },
            (feet, self.level.place_of(feet)),
            candidates,
        );
        Ok(Fault { fingerprint: fault.fingerprint, replay: fault.replay, ..diagnosed })
    }

    /// Moves a checkpoint so that the player, who now comes back at `respawn`, does so on the route.
    fn safer_checkpoint(
        &self,
        checkpoint: &Object,
        respawn: Vec3,
        route: &Route,
    ) -> Option<Vec<Edit>> {
        let (bounds, body) = (self.state.bounds(checkpoint.id), &self.abilities.body);
        let is_safe = |feet: &Vec3| {
            self.graph
                .spot_at(*feet)
                .is_some_and(|it| self.graph.surface.clearance(it) >= RESPAWN_ROOM)
                && self.graph.hazard_at(*feet, body.radius + RESPAWN_ROOM, body.height).is_none()
        };
        let safe =
            route.samples.iter().filter(|it| it.is_grounded).map(|it| it.feet).filter(is_safe);
        let distance = |it: &Vec3| flat_distance(*it, respawn) + bounds.distance(*it);
        let to = safe.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let rise = if (bounds.min.y - to.y).abs() < 0.5 { 0.0 } else { to.y - bounds.min.y };
        Some(vec![shift(checkpoint, ((to - respawn).with_y(rise) * 10.0).round() / 10.0)])
    }
}
