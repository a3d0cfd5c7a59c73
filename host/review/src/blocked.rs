//! Says why players cannot get to a thing: a goal, a checkpoint, a key or a pickup.

use std::collections::BTreeSet;

use glam::Vec3;
use playcrew_project::words_of;
use playcrew_scene::{Entity, EntityId};

use crate::crossing::first_obstacle;
use crate::obstacle::{Obstacle, Opener};
use crate::site::{FAR, Site, flat_distance};

/// A thing with one of these words in its name or its tags may be what opens a door.
const OPENER_WORDS: [&str; 6] = ["key", "keycard", "switch", "lever", "button", "plate"];
/// Doors that wait on doors are followed this deep.
const MAX_DOORS: u32 = 4;

impl Site<'_> {
    /// The patches that a thing can be touched from, or else the one that is nearest to it.
    fn approaches(&self, id: EntityId) -> Vec<u32> {
        let (near, bounds) = (self.patches_near(id), self.state.bounds(id));
        let distance = |it: &u32| {
            let own = self.patch_box(*it);
            // Ground under a thing is nearer than a roof over it.
            own.gap(&bounds).with_y(0.0).length() * 3.0
                + (bounds.min.y - own.max.y).abs()
                + if own.min.y > bounds.max.y { 5.0 } else { 0.0 }
        };
        let nearest = || self.safe_patches().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        if near.is_empty() { Vec::from_iter(nearest()) } else { near }
    }

    pub fn is_near_reached_ground(&self, reached: &[bool], id: EntityId) -> bool {
        self.approaches(id).iter().any(|it| reached[*it as usize])
    }

    /// Whether any jump from the reached ground could touch a thing in mid-air.
    fn may_be_jumped_at(&self, reached: &[bool], id: EntityId) -> bool {
        let (bounds, body) = (self.state.bounds(id), &self.abilities.body);
        self.safe_patches().filter(|it| reached[*it as usize]).any(|patch| {
            let own = self.patch_box(patch);
            let from = own.nearest(bounds.centre()).with_y(own.max.y);
            let (to, rise) = (bounds.nearest(from), bounds.min.y - body.height - from.y);
            let eye = from + Vec3::Y * body.height.min(bounds.centre().y - from.y).max(0.3);
            self.reach(rise).is_some_and(|it| flat_distance(from, to) <= it)
                && self.graph.is_in_sight(eye, bounds.nearest(eye))
        })
    }

    /// Why a thing that has reached ground under or beside it cannot be touched.
    fn out_of_reach(&self, reached: &[bool], id: EntityId) -> Option<Obstacle> {
        let (thing, bounds) = (self.object(id), self.state.bounds(id));
        let point = bounds.centre();
        if self.may_be_jumped_at(reached, id) {
            return None;
        }
        let is_other = |it| !self.state.scene().is_within(it, id);
        if let Some(solid) = self.graph.colliders().enclosing(point, is_other) {
            return Some(Obstacle::Inside { thing, solid: self.object(solid), point });
        }
        let ground = self.patch_centre(*self.approaches(id).first()?);
        self.too_high(reached, id).or_else(|| {
            Some(Obstacle::TooFar {
                thing,
                floor: self.floor(ground)?,
                point,
                metres: bounds.distance(ground),
            })
        })
    }

    /// The obstacle of a thing that hangs over reached ground, and that no jump gets to.
    pub fn too_high(&self, reached: &[bool], id: EntityId) -> Option<Obstacle> {
        let (bounds, reach) =
            (self.state.bounds(id), self.jump_height() + self.abilities.body.height);
        let hit = self.ray(bounds.centre().with_y(bounds.min.y - 0.01), Vec3::NEG_Y, FAR)?;
        let (thing, floor, height) =
            (self.object(id), self.object(hit.entity), bounds.min.y - hit.point.y);
        (height > reach
            && reached[self.patch_at(hit.point)? as usize]
            && !self.may_be_jumped_at(reached, id))
        .then_some(Obstacle::TooHigh { thing, floor, point: bounds.centre(), height, reach })
    }

    /// What blocks the way to the nearest of some things. `None` if the level's shape does not.
    pub fn obstacle_before(&self, reached: &[bool], things: &[EntityId]) -> Option<Obstacle> {
        self.obstacle_within(reached, things, MAX_DOORS)
    }

    fn obstacle_within(
        &self,
        reached: &[bool],
        things: &[EntityId],
        doors: u32,
    ) -> Option<Obstacle> {
        let (near, far): (Vec<_>, Vec<_>) =
            things.iter().partition(|id| self.is_near_reached_ground(reached, **id));
        let targets = BTreeSet::from_iter(far.iter().flat_map(|id| self.approaches(*id)));
        let found = (!far.is_empty()).then(|| first_obstacle(self, reached, &targets)).flatten();
        match found.or_else(|| near.into_iter().find_map(|id| self.out_of_reach(reached, id)))? {
            Obstacle::Door { door, point, near, .. } if doors > 0 => {
                let opener = self.openers(door.id).into_iter().find_map(|id| {
                    let is_the_door = |it: &Obstacle| it.objects() == [&door];
                    let first = self.obstacle_within(reached, &[id], 0)?;
                    let obstacle = match is_the_door(&first) {
                        true => None,
                        false => self.obstacle_within(reached, &[id], doors - 1),
                    };
                    Some(Box::new(Opener { object: self.object(id), obstacle }))
                });
                Some(Obstacle::Door { door, point, near, opener })
            }
            other => Some(other),
        }
    }

    /// The texts by which an entity's vars and scripts may refer to another, or be referred to.
    fn references(&self, id: EntityId) -> BTreeSet<String> {
        let own = self.state.scene().subtree(id).flat_map(|it| {
            let vars = it.vars.values().filter_map(|it| it.as_text()).chain([it.name.as_str()]);
            vars.chain(self.level.game.scripts_of(it.id).filter_map(|it| it.texts()).flatten())
        });
        own.filter(|it| !it.is_empty() && *it != "player").map(str::to_lowercase).collect()
    }

    /// The things that may open a door, the likeliest first.
    fn openers(&self, door: EntityId) -> Vec<EntityId> {
        let (scene, own) = (self.state.scene(), self.references(door));
        let is_named_so = |it: &Entity| {
            let mut words = words_of(&it.name).into_iter().chain(it.tags.clone());
            words.any(|word| OPENER_WORDS.contains(&word.as_str()))
        };
        let survey = &self.level.analysis().expect("a site has one").survey;
        let things =
            survey.points_of_interest(self.state).into_iter().filter_map(|id| scene.get(id));
        let others = things.filter(|it| !scene.is_within(it.id, door) && !it.has_tag("door"));
        let shared = |it: &Entity| self.references(it.id).intersection(&own).count();
        let (named, rest): (Vec<_>, Vec<_>) = others.partition(|it| is_named_so(it));
        let linked =
            |all: Vec<&Entity>| Vec::from_iter(all.into_iter().map(|it| (shared(it), it.id)));
        let mut all = linked(named);
        if all.is_empty() {
            all = linked(rest).into_iter().filter(|it| it.0 > 0).collect();
        }
        // A thing that shares less with the door than another does is for some other door.
        let most = all.iter().map(|it| it.0).max().unwrap_or(0);
        all.into_iter().filter(|it| it.0 == most).map(|it| it.1).collect()
    }
}
