//! Loop templates: implement [`LoopTemplate`] and name the type in [`export_loop!`](crate::export_loop).

use crate::Value;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../wit",
        world: "loop-template",
        pub_export_macro: true,
        export_macro_name: "export_loop_bindings",
        with: {
            "playcrew:guest/types@0.1.0": crate::shared::wit::types,
            "playcrew:guest/random@0.1.0": crate::shared::wit::random,
            "playcrew:guest/log@0.1.0": crate::shared::wit::log,
        },
    });
}

pub use bindings::playcrew::guest::loops::{
    Botwork, Condition, Definition, Progress, Stage, Step, StopRules, Target, Teamwork, Work,
};

pub trait LoopTemplate {
    /// One line for the catalog.
    const DESCRIPTION: &str;

    /// `options` is a map.
    fn define(options: &Value) -> Result<Definition, String>;

    /// Called before each stage that its gate does not skip. It may read the [`studio`].
    fn plan(_at: &Progress, _next: Stage) -> Step {
        Step::Run
    }
}

/// The studio's records, each a map with the keys of its stored form.
pub mod studio {
    use super::bindings::playcrew::guest::studio as wit;
    use crate::Value;

    pub fn roster() -> Vec<Value> {
        wit::roster().into_iter().map(Value::from_atoms).collect()
    }

    pub fn tasks() -> Vec<Value> {
        wit::tasks().into_iter().map(Value::from_atoms).collect()
    }

    pub fn feedback() -> Vec<Value> {
        wit::feedback().into_iter().map(Value::from_atoms).collect()
    }

    /// The newest first, each with `id`, `by`, `config` and `metrics`.
    pub fn playtests(limit: u32) -> Vec<Value> {
        wit::playtests(limit).into_iter().map(Value::from_atoms).collect()
    }
}

impl Stage {
    fn new(id: &str, title: &str, work: Work) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            work,
            inputs: Vec::new(),
            skip_if: Vec::new(),
            human_approval: false,
        }
    }

    pub fn agents(id: &str, title: &str, assignees: &[&str], instruction: &str) -> Self {
        let assignees = assignees.iter().map(|it| it.to_string()).collect();
        let work = Teamwork {
            assignees,
            instruction: instruction.into(),
            parallel: true,
            only_with_tasks: false,
        };
        Self::new(id, title, Work::Agents(work))
    }

    /// `arguments` is a map of `playtest_run` arguments. The findings are filed.
    pub fn playtest(id: &str, title: &str, arguments: &Value) -> Self {
        let work =
            Botwork { arguments: arguments.to_atoms(), file_feedback: true, verify_fixed: false };
        Self::new(id, title, Work::Playtest(work))
    }

    pub fn skip_if(mut self, condition: Condition) -> Self {
        self.skip_if.push(condition);
        self
    }

    /// Leaves out the members who have no task, and skips the stage if there is none.
    pub fn only_with_tasks(mut self) -> Self {
        if let Work::Agents(work) = &mut self.work {
            work.only_with_tasks = true;
        }
        self.skip_if(Condition::NoTodoTasks)
    }

    /// Makes a playtest measure the feedback that is marked as fixed.
    pub fn verifying(mut self) -> Self {
        if let Work::Playtest(work) = &mut self.work {
            work.verify_fixed = true;
        }
        self
    }
}

impl StopRules {
    pub fn after(max_iterations: u32) -> Self {
        Self {
            max_iterations,
            metric_targets: Vec::new(),
            director_signoff: false,
            token_budget: 0,
            time_budget_minutes: 0.0,
        }
    }

    /// Also ends the loop once every such target is met.
    pub fn or_when(mut self, metric: &str, min: Option<f64>, max: Option<f64>) -> Self {
        self.metric_targets.push(Target { metric: metric.into(), min, max });
        self
    }
}

/// Makes a type that implements [`LoopTemplate`] this component's template.
#[macro_export]
macro_rules! export_loop {
    ($template:ty) => {
        const _: () = {
            use $crate::loops::{Definition, LoopTemplate, Progress, Stage, Step, bindings};

            struct Exports;

            impl bindings::Guest for Exports {
                fn describe() -> String {
                    <$template as LoopTemplate>::DESCRIPTION.into()
                }

                fn define(options: bindings::Value) -> Result<Definition, String> {
                    $crate::instance::report_panics();
                    <$template as LoopTemplate>::define(&$crate::Value::from_atoms(options))
                }

                fn plan(at: Progress, next: Stage) -> Step {
                    $crate::instance::report_panics();
                    <$template as LoopTemplate>::plan(&at, next)
                }
            }

    bindings::export_loop_bindings!(Exports with_types_in bindings);
        };
    };
}
