//! Polish, critique and fix, until a director signs off the look.

use playcrew_guest::loops::{
    Condition, Definition, LoopTemplate, Progress, Stage, Step, StopRules, Work, studio,
};
use playcrew_guest::{Value, export_loop};

const POLISH: &str = "Improve how the level looks, within your own area: {{focus}}. Change nothing that a player \
collides with. Say what you changed and why.";

const CRITIQUE: &str = "Go through the scene as a player would meet it. File each thing that looks wrong or reads badly \
with `studio_feedback_submit`, in the category `visuals`, naming the entity. Fix nothing.\n\n{{inputs}}";

struct ArtPass;

impl LoopTemplate for ArtPass {
    const DESCRIPTION: &str =
        "Artists polish, a critic finds fault, and a director rules or signs off.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let mut verify = stages::measure_last_fixes(&stages::goal_seekers(2));
        if let Work::Playtest(work) = &mut verify.work {
            work.file_feedback = false;
        }
        let stages = vec![
            Stage::agents("art", "Polish", &["@art"], POLISH).skip_if(Condition::NotFirstIteration),
            Stage::agents(
                "critique",
                "Critique",
                &["@critic|@art_director|@creative_director"],
                CRITIQUE,
            ),
            // It is never skipped, since with nothing left to rule on the director signs off.
            Stage::agents(
                "triage",
                "Triage",
                &["@art_director|@creative_director|@producer"],
                stages::TRIAGE,
            ),
            stages::fix(&["@art"]),
            verify,
            stages::judge(),
        ];
        Ok(Definition {
            goal: "Give the level a finished look".into(),
            stages,
            stop: StopRules { director_signoff: true, ..StopRules::after(3) },
        })
    }

    fn plan(_at: &Progress, next: Stage) -> Step {
        // An art pass must work on a scene that has no player yet.
        let is_in_review =
            || studio::tasks().iter().any(|task| task.get("status").as_text() == Some("review"));
        if next.id == "verify"
            && !is_in_review()
            && studio::feedback()
                .iter()
                .filter(|it| stages::is_fixed(it))
                .all(stages::has_no_metrics)
        {
            return Step::Skip("no playtest can measure these fixes".into());
        }
        stages::plan(&next)
    }
}

export_loop!(ArtPass);
