//! A search of a level for what would strand or lose a player. It keeps snapshots of the states
//! that it has reached, and has the built-in bots go on from those that it knows least.

mod archive;
mod episode;
mod judging;
mod picking;

use playcrew_project::{Code, Result};
use playcrew_render::Wardrobe;
use playcrew_sandbox::{Kind, policy};
use playcrew_scene::EntityId;
use playcrew_sim::TICKS_PER_SECOND;
use rayon::prelude::*;

use crate::atlas::Scout;
use crate::screenshots::Wanted;
use crate::{Config, Course, Report, Watch};
use archive::Archive;
use picking::Picker;

pub const POLICY: &str = "audit";
pub const USUAL_SECONDS: f64 = 20_000.0;
const MAX_SECONDS: f64 = 1e6;
/// Episodes that are played at once. It is fixed, so that the result is the same on any number of threads.
const ROUND: usize = 8;
const MAX_REQUIRED: usize = 64;

struct Audit<'a> {
    course: &'a Course,
    scout: &'a Scout,
    seeker: policy::Component,
    masher: policy::Component,
    /// The checkpoints that must not be skipped.
    required: Vec<EntityId>,
}

/// The simulated seconds that it may play.
fn budget(config: &Config) -> Result<f64> {
    if let Some(other) = config.options.keys().find(|it| *it != "seconds") {
        return Err(playcrew_project::Error::unknown("`audit` option", other, ["seconds"]));
    }
    let seconds = config.options.get("seconds").map_or(Some(USUAL_SECONDS), |it| it.as_f64());
    seconds.filter(|it| (1.0..=MAX_SECONDS).contains(it)).ok_or_else(|| {
        Code::InvalidArguments.error(format!("an audit's `seconds` are 1 to {MAX_SECONDS}"))
    })
}

impl Course {
    pub fn audit(
        &self,
        watch: &dyn Watch,
        pictures: Option<(Wanted, &mut Wardrobe)>,
    ) -> Result<Report> {
        let (seconds, scene) = (budget(&self.config)?, &self.yardstick.opening.scene);
        self.prepare();
        let load = |name| policy::Component::load(&Kind::Policy.built_in(name)?);
        let audit = Audit {
            course: self,
            scout: self.scout().ok_or_else(|| Code::NoPlayer.error("an audit needs a player"))?,
            seeker: load("goal_seeker")?,
            masher: load("random")?,
            required: scene
                .active()
                .filter(|it| it.has_tag("checkpoint") && it.has_tag("required"))
                .map(|it| it.id)
                .take(MAX_REQUIRED)
                .collect(),
        };
        let (mut archive, mut picker) =
            (Archive::new(audit.opening()), Picker::new(self.config.seed));
        while archive.seconds() < seconds && archive.nodes.iter().any(|it| it.moment.is_some()) {
            if watch.is_cancelled() {
                return Err(Code::Cancelled.error("the audit was cancelled, and nothing was saved"));
            }
            let left = ((seconds - archive.seconds()) * f64::from(TICKS_PER_SECOND)) as u32;
            let errands = Vec::from_iter((0..ROUND).map(|_| picker.next(&audit, &mut archive)));
            let stories: Vec<_> = errands
                .par_iter()
                .with_max_len(1)
                .map(|it| audit.play(it, &archive, left.div_ceil(ROUND as u32).max(1)))
                .collect();
            for story in stories {
                archive.add(
                    story.map_err(|fault| Code::GuestFault.error(format!("the policy {fault}")))?,
                );
            }
            watch.progress(archive.seconds().min(seconds) as u32, seconds as u32);
        }
        audit.report(&archive, pictures)
    }
}
