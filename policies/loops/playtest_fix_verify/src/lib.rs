//! Play, decide, fix and measure, until every run reaches the goal.

use playcrew_guest::loops::{
    Condition, Definition, LoopTemplate, Progress, Stage, Step, StopRules,
};
use playcrew_guest::{Value, export_loop};

const PLAY: &str = "Play the level with `playtest_run`, as yourself so that your persona applies. \
File each problem with `studio_feedback_submit`, giving the playtest as evidence and keeping a \
finding's fingerprint. Fix nothing.\n\nResults so far:\n{{inputs}}";

struct PlaytestFixVerify;

impl LoopTemplate for PlaytestFixVerify {
    const DESCRIPTION: &str = "Bots play, a director rules on what they find, the crew fixes it, and bots measure the fix.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let bots = stages::goal_seekers(3);
        let stages = vec![
            Stage::playtest("playtest", "Playtest", &bots).skip_if(Condition::NotFirstIteration),
            Stage::agents("play", "Play in persona", &["@playtester"], PLAY),
            stages::triage("@creative_director|@producer|@art_director"),
            stages::fix(stages::MAKERS),
            Stage::playtest("verify", "Verify", &bots).verifying(),
            stages::judge(),
        ];
        let stop = StopRules::after(3).or_when("completion_rate", Some(1.0), None);
        Ok(Definition { goal: "Make the level fair to finish".into(), stages, stop })
    }

    fn plan(_at: &Progress, next: Stage) -> Step {
        stages::plan(&next)
    }
}

export_loop!(PlaytestFixVerify);
