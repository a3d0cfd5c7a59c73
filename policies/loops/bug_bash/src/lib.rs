//! Send careless bots everywhere, and fix what breaks.

use playcrew_guest::loops::{Definition, LoopTemplate, Progress, Stage, Step, StopRules};
use playcrew_guest::{Value, export_loop};

const REPRODUCE: &str = "Repeat each suspected fault with `playtest_replay`, or with `playtest_run` and the `scripted` policy for exact input. \
File the real ones with `studio_feedback_submit`, in the category `bug`, with the playtest as evidence. Fix nothing.\n\n{{inputs}}\n\n{{open_feedback}}";

const AUDIT_SECONDS: i32 = 3000;

struct BugBash;

impl LoopTemplate for BugBash {
    const DESCRIPTION: &str = "Exploring and random bots and an audit shake the level, QA reproduces what breaks, and the crew fixes it.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let explorers = stages::bots("explorer", 2, 40);
        let stages = vec![
            Stage::playtest("explore", "Explore", &explorers).verifying(),
            Stage::playtest("chaos", "Chaos", &stages::bots("random", 2, 30)),
            Stage::playtest(
                "audit",
                "Audit",
                &Value::map([
                    ("policy", "audit".into()),
                    ("options", Value::map([("seconds", AUDIT_SECONDS.into())])),
                ]),
            ),
            Stage::agents("qa", "Reproduce", &["@qa_lead|@playtester"], REPRODUCE),
            stages::triage("@producer|@creative_director"),
            stages::fix(&["@engineering", "@design"]),
            stages::measure_last_fixes(&explorers),
            stages::judge(),
        ];
        Ok(Definition {
            goal: "Find defects and fix them".into(),
            stages,
            stop: StopRules::after(2),
        })
    }

    fn plan(_at: &Progress, next: Stage) -> Step {
        stages::plan(&next)
    }
}

export_loop!(BugBash);
