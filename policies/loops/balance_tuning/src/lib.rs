//! Measure and tune, until the level is hard but can be beaten.

use playcrew_guest::loops::{
    Condition, Definition, LoopTemplate, Progress, Stage, Step, StopRules, Work,
};
use playcrew_guest::{Value, export_loop};

const DECIDE: &str = "Work out which numbers to change. If you may rule on feedback, do so with `studio_decide`, \
giving tasks and targets. Otherwise create the tasks with `studio_task_create`, each with its `feedback` and with \
the target as an acceptance criterion.\n\n{{open_feedback}}\n\nLatest figures: {{metrics}}\nBy iteration: {{trends}}";

const TUNE: &str = "Claim each of your tasks. Change params and nothing else: `wander_inspect` lists them, and \
`playtest_tune` finds the smallest change that meets a target. Say what you changed, and from what.\n\n{{my_tasks}}";

struct BalanceTuning;

impl LoopTemplate for BalanceTuning {
    const DESCRIPTION: &str =
        "Bots measure the difficulty, and designers tune params until it meets the targets.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let bots = stages::goal_seekers(5);
        let deciders = "@systems_designer|@economy_designer|@creative_director|@producer";
        let mut tune =
            Stage::agents("tune", "Tune", &["@design", "@engineering"], TUNE).only_with_tasks();
        // Two changes made at once cannot be told apart.
        if let Work::Agents(work) = &mut tune.work {
            work.parallel = false;
        }
        let stages = vec![
            Stage::playtest("measure", "Measure", &bots).verifying(),
            Stage::agents("decide", "Decide", &[deciders], DECIDE)
                .skip_if(Condition::NoOpenFeedback),
            tune,
            stages::measure_last_fixes(&bots),
            stages::judge(),
        ];
        let stop = StopRules::after(5).or_when("completion_rate", Some(0.6), None).or_when(
            "deaths",
            None,
            Some(2.0),
        );
        Ok(Definition { goal: "Make the level hard but beatable".into(), stages, stop })
    }

    fn plan(_at: &Progress, next: Stage) -> Step {
        stages::plan(&next)
    }
}

export_loop!(BalanceTuning);
