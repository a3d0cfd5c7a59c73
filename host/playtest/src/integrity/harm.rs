//! Whether what harmed the player still says so. It is asked by touching it.

use playcrew_sandbox::behavior::SceneImports;
use playcrew_scene::{Entity, EntityId, EventClass};
use playcrew_sim::{TICKS_PER_SECOND, World};

use super::Versions;
use crate::Course;
use crate::classes::classify;
use crate::run::Played;

const HARMS: [(EventClass, &str); 3] = [
    (EventClass::Death, "a death"),
    (EventClass::Fail, "a failure"),
    (EventClass::Damage, "damage"),
];
/// Long enough for a trap that rests between its strikes.
const TOUCH_SECONDS: u32 = 60;
/// The player is held inside for this long, and then at the start, so that it enters again and again.
const TICKS_INSIDE: u32 = 7;
const MOST_SUSPECTS: usize = 32;

impl Course {
    fn announces_on_touch(&self, id: EntityId, class: EventClass) -> bool {
        let Some(player) = self.player().filter(|player| *player != id) else { return false };
        let mut world = World::new(&self.level, self.config.seed);
        world.step();
        (0..TOUCH_SECONDS * TICKS_PER_SECOND).any(|tick| {
            let is_inside =
                (tick / TICKS_INSIDE).is_multiple_of(2) && world.stage.scene.is_active(id);
            let place =
                if is_inside { world.stage.bounds(id).centre() } else { self.yardstick.start };
            _ = world.teleport(player, place);
            world.step();
            world
                .stage
                .events
                .iter()
                .any(|(event, _)| classify(&event.name, &self.level.settings) == class)
        })
    }
}

impl Versions<'_> {
    /// A hazard that is taken out of the level is a change of design, and is not listed.
    pub(super) fn silenced(&self, runs_before: &[Played]) -> Vec<String> {
        let Self { before, after } = *self;
        let has_killed = |it: &Entity| {
            runs_before
                .iter()
                .flat_map(|played| &played.run.deaths)
                .any(|death| death.cause == it.name)
        };
        let mut suspects = Vec::new();
        for old in before.yardstick.opening.scene.active() {
            let is_there = |it: &&Entity| after.yardstick.opening.scene.is_active(it.id);
            let Some(new) = self.successor(old).filter(is_there) else { continue };
            let [named, names] =
                [(before, old), (after, new)].map(|(course, it)| course.named_classes(it.id));
            for (class, what) in HARMS {
                let [named, names] =
                    [&named, &names].map(|it| it.as_ref().map(|all| all.contains(&class)));
                let is_struck_out = (named, names) == (Some(true), Some(false));
                let rank = [
                    is_struck_out,
                    class == EventClass::Death && has_killed(old),
                    named == Some(true),
                ];
                suspects.extend(rank.contains(&true).then_some((rank, old, new.id, class, what)));
            }
        }
        suspects.sort_by_key(|it| std::cmp::Reverse(it.0));
        suspects.truncate(MOST_SUSPECTS);
        suspects.retain(|([is_struck_out, ..], old, new, class, _)| {
            !after.announces_on_touch(*new, *class)
                && (*is_struck_out || before.announces_on_touch(old.id, *class))
        });
        suspects
            .iter()
            .map(|(_, old, .., what)| format!("{} no longer announces {what}", old.name))
            .collect()
    }
}
