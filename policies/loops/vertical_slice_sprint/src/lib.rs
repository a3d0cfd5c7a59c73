//! Plan, build, play and review one whole section of the game.

use playcrew_guest::loops::{
    Condition, Definition, LoopTemplate, Progress, Stage, Step, StopRules,
};
use playcrew_guest::{Value, export_loop};

const PLAN: &str = "Break the goal into 4 to 10 tasks with `studio_task_create`. Give each a discipline and acceptance \
criteria, and `depends_on` where order matters. The result must have a player and a goal, so that bots can play it.\n\nThe team:\n{{roster}}";

const BUILD: &str = "Claim each of your tasks, build it, and check it against its criteria before you mark it done.\n\n{{my_tasks}}";

const REVIEW: &str = "Rule on the open feedback with `studio_decide`. If the section is not complete, add the tasks that \
it lacks.\n\n{{open_feedback}}\n\nThis iteration:\n{{inputs}}";

struct VerticalSlice;

impl LoopTemplate for VerticalSlice {
    const DESCRIPTION: &str = "A producer plans one section, the crew builds it, bots play it, and a director reviews it.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let stages = vec![
            Stage::agents("plan", "Plan", &["@producer|@creative_director"], PLAN)
                .skip_if(Condition::NotFirstIteration),
            Stage::agents("build", "Build", stages::MAKERS, BUILD).only_with_tasks(),
            Stage::playtest("playtest", "Playtest", &stages::goal_seekers(2)).verifying(),
            Stage::agents("review", "Review", &["@creative_director|@producer"], REVIEW),
            stages::judge(),
        ];
        Ok(Definition {
            goal: "Build one complete section of the game".into(),
            stages,
            stop: StopRules { director_signoff: true, ..StopRules::after(2) },
        })
    }

    fn plan(_at: &Progress, next: Stage) -> Step {
        stages::plan(&next)
    }
}

export_loop!(VerticalSlice);
