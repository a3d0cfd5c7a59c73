//! Whether a player still gets through. One who cannot move, or is walled in, never dies.

use playcrew_playtest::{PlayedRun, Playtest, TestLevel};
use playcrew_project::{Progress, Result};
use playcrew_results::Config;
use playcrew_sandbox::Kind;

const SEEKER_RUNS: u32 = 32;
/// With no goal to miss, a player who covers less than this share of the old distance is frozen.
const LEAST_MOVEMENT: f64 = 0.1;

/// Why no player gets through the later side, if so. With `second_try`, `goal_seeker` plays a
/// level that these runs never finished.
pub fn blockage(
    [before, after]: [&TestLevel; 2],
    runs: [&[PlayedRun]; 2],
    second_try: Option<&dyn Progress>,
) -> Result<Option<String>> {
    if runs[1].iter().any(|it| it.run.completed) {
        return Ok(None);
    }
    if before.rules.goals.is_empty() {
        let [was, is] = runs.map(|side| side.iter().map(|it| it.run.distance.0).sum::<f64>());
        return Ok((is < LEAST_MOVEMENT * was).then(|| "the player hardly moves".into()));
    }
    let finishes = second_try.map_or(Ok(false), |progress| seeker_finishes(after, progress))?;
    Ok((!finishes).then(|| "no `goal_seeker` run reaches the goal".into()))
}

fn seeker_finishes(level: &TestLevel, progress: &dyn Progress) -> Result<bool> {
    let seconds = level.config.seconds.map(|it| it.max(level.time_for_route()));
    let config = Config { seconds, ..level.config.for_the_seeker() };
    let policy = Kind::Policy.built_in(&config.policy)?;
    let seeker = Playtest::new(level.game.clone(), config, &policy)?;
    let runs = seeker.play_seeds(seeker.config.fresh_seed(), SEEKER_RUNS, progress, |_| {})?;
    Ok(runs.played.iter().any(|it| it.run.completed))
}
