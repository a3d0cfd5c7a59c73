//! A loop that tries three personas, and then looks harder at whichever fared worst.
//! A loop file cannot do that, since the choice depends on the results.

use playcrew_guest::loops::{
    Condition, Definition, LoopTemplate, Progress, Stage, Step, StopRules, studio,
};
use playcrew_guest::{Value, export_loop};

/// Each with its skill and its reaction time.
const PERSONAS: [(&str, f64, f64); 3] =
    [("newcomer", 0.4, 0.45), ("regular", 0.7, 0.25), ("expert", 0.95, 0.12)];

fn bots(label: Value, persona: Value, runs: i32) -> Value {
    Value::map([("label", label), ("persona", persona), ("runs", runs.into())])
}

struct Template;

impl LoopTemplate for Template {
    const DESCRIPTION: &str =
        "Three personas play, and the one that fares worst plays again at length.";

    fn define(_options: &Value) -> Result<Definition, String> {
        let trial = |(name, skill, reaction_time): (&str, f64, f64)| {
            let persona =
                Value::map([("skill", skill.into()), ("reaction_time", reaction_time.into())]);
            Stage::playtest(name, &format!("Play as {name}"), &bots(name.into(), persona, 4))
        };
        let mut stages = Vec::from(PERSONAS.map(trial));
        stages.extend([
            Stage::playtest("closer_look", "A closer look", &Value::Map(Vec::new())),
            Stage::agents(
                "triage",
                "Triage",
                &["@creative_director|@producer"],
                "Rule on these:\n{{open_feedback}}",
            )
            .skip_if(Condition::NoOpenFeedback),
            Stage::agents(
                "fix",
                "Fix",
                &["@design", "@engineering"],
                "Do your tasks:\n{{my_tasks}}",
            )
            .only_with_tasks(),
            Stage::playtest("verify", "Verify", &Value::map([("runs", 4.into())]))
                .verifying()
                .skip_if(Condition::NoFixedFeedback),
        ]);
        Ok(Definition {
            goal: "Make the level fair to every kind of player".into(),
            stages,
            stop: StopRules::after(1),
        })
    }

    fn plan(_at: &Progress, next: Stage) -> Step {
        if next.id != "closer_look" {
            return Step::Run;
        }
        let trouble = |playtest: &Value| {
            let figure = |name| playtest.get("metrics").get(name).as_number().unwrap_or(0.0);
            figure("deaths") + 10.0 * (1.0 - figure("completion_rate"))
        };
        let worst = studio::playtests(PERSONAS.len() as u32)
            .into_iter()
            .max_by(|a, b| trouble(a).total_cmp(&trouble(b)));
        let Some(worst) = worst.filter(|it| trouble(it) > 0.0) else {
            return Step::End("every persona finished unharmed".into());
        };
        let [label, persona] = ["label", "persona"].map(|key| worst.get("config").get(key).clone());
        let title = format!("A closer look at the {}", label.as_text().unwrap_or("worst"));
        Step::Change(Stage::playtest(&next.id, &title, &bots(label, persona, 24)))
    }
}

export_loop!(Template);
