//! Whether a player still gets through. One who cannot move, or is walled in, never dies.

use playcrew_project::Result;
use playcrew_sandbox::Kind;

use crate::run::Played;
use crate::{Config, Course, Playtest, Watch};

const SEEKER_RUNS: u32 = 32;
/// With no goal to miss, a player who covers less than this share of the old distance is frozen.
const LEAST_MOVEMENT: f64 = 0.1;

/// Why no player gets through the later side, if so. With `second_try`, `goal_seeker` plays a
/// level that these runs never finished.
pub fn blockage(
    [before, after]: [&Course; 2],
    runs: [&[Played]; 2],
    second_try: Option<&dyn Watch>,
) -> Result<Option<String>> {
    if runs[1].iter().any(|it| it.run.completed) {
        return Ok(None);
    }
    if before.yardstick.goals.is_empty() {
        let [was, is] = runs.map(|side| side.iter().map(|it| it.run.distance.0).sum::<f64>());
        return Ok((is < LEAST_MOVEMENT * was).then(|| "the player hardly moves".into()));
    }
    let finishes = second_try.map_or(Ok(false), |watch| seeker_finishes(after, watch))?;
    Ok((!finishes).then(|| "no `goal_seeker` run reaches the goal".into()))
}

fn seeker_finishes(course: &Course, watch: &dyn Watch) -> Result<bool> {
    let seconds = course.config.seconds.map(|it| it.max(course.time_for_route()));
    let config = Config { seconds, ..course.config.for_the_seeker() };
    let policy = Kind::Policy.built_in(&config.policy)?;
    let seeker = Playtest::new(course.level.clone(), config, &policy)?;
    let runs = seeker.play_seeds(seeker.config.fresh_seed(), SEEKER_RUNS, watch, |_| {})?;
    Ok(runs.played.iter().any(|it| it.run.completed))
}
