//! Play, decide, fix and measure, until every run reaches the goal.

use playcrew_guest::loops::{Condition, Definition, LoopTemplate, Stage, StopRules};
use playcrew_guest::{Value, export_loop};

const PLAY: &str = "Play the level with `playtest_run`, as yourself so that your persona applies. \
File each problem with `studio_feedback_submit`, giving the playtest as evidence and keeping a \
finding's fingerprint. Fix nothing.\n\nResults so far:\n{{inputs}}";

const TRIAGE: &str = "Rule on each of these with `studio_decide`, giving a reason. To act, add tasks \
with acceptance criteria, and targets that a playtest can measure.\n\n{{open_feedback}}";

const FIX: &str = "Claim each of your tasks and make the smallest change that meets it. Ease a \
hazard; do not remove it, and leave the start and the goal alone. Mark a task done only when a \
playtest agrees, and say on the task if nothing helps.\n\n{{my_tasks}}";

struct PlaytestFixVerify;

impl LoopTemplate for PlaytestFixVerify {
    const DESCRIPTION: &str = "Bots play, a director rules on what they find, the crew fixes it, and bots measure the fix.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let bots = Value::map([("policy", "goal_seeker".into()), ("runs", 3.into()), ("seconds", 45.into())]);
        let makers = ["@design", "@engineering", "@art", "@audio", "@writing"];
        let stages = vec![
            Stage::playtest("playtest", "Playtest", &bots).skip_if(Condition::NotFirstIteration),
            Stage::agents("play", "Play in persona", &["@playtester"], PLAY),
            Stage::agents("triage", "Triage", &["@creative_director|@producer|@art_director"], TRIAGE).skip_if(Condition::NoOpenFeedback),
            Stage::agents("fix", "Fix", &makers, FIX).only_with_tasks(),
            Stage::playtest("verify", "Verify", &bots).verifying(),
        ];
        let stop = StopRules::after(3).or_when("completion_rate", Some(1.0), None);
        Ok(Definition { goal: "Make the level fair to finish".into(), stages, stop })
    }
}

export_loop!(PlaytestFixVerify);
