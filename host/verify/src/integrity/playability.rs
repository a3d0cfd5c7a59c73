//! Checks that the level can still be played. A player who cannot move, or is walled in, never
//! dies, which would look like an improvement.

use playcrew_playtest::{PlayedRun, Playtest, TestLevel};
use playcrew_project::{Progress, Result};
use playcrew_results::Config;
use playcrew_sandbox::Kind;

const SEEKER_RUNS: u32 = 32;
/// In a level with no goal, a player who covers less than this fraction of the old distance counts
/// as unable to move.
const MIN_MOVEMENT: f64 = 0.1;

/// Why no player gets through the later level, or `None` if one does. If none of `runs` finished
/// and `seeker_retry` is given, `goal_seeker` tries the level too.
pub fn unplayable_reason(
    [before, after]: [&TestLevel; 2],
    runs: [&[PlayedRun]; 2],
    seeker_retry: Option<&dyn Progress>,
) -> Result<Option<String>> {
    if runs[1].iter().any(|it| it.run.completed) {
        return Ok(None);
    }
    if before.rules.goals.is_empty() {
        let [was, is] = runs.map(|side| side.iter().map(|it| it.run.distance.0).sum::<f64>());
        return Ok((is < MIN_MOVEMENT * was).then(|| "the player hardly moves".into()));
    }
    let finishes = seeker_retry.map_or(Ok(false), |progress| seeker_finishes(after, progress))?;
    Ok((!finishes).then(|| "no `goal_seeker` run reaches the goal".into()))
}

fn seeker_finishes(level: &TestLevel, progress: &dyn Progress) -> Result<bool> {
    let seconds = level.config.seconds.map(|it| it.max(level.time_for_route()));
    let config = Config { seconds, ..level.config.for_goal_seeker() };
    let policy = Kind::Policy.built_in(&config.policy)?;
    let seeker = Playtest::new(level.game.clone(), config, &policy)?;
    if let Some(guide) = level.guide.get() {
        _ = seeker.guide.set(guide.clone());
    }
    playcrew_search::find_links(&seeker, Default::default(), progress)?;
    let runs = seeker.play_seeds(seeker.config.fresh_seed(), SEEKER_RUNS, progress, |_| {})?;
    Ok(runs.played.iter().any(|it| it.run.completed))
}
