//! Which tools a model is shown, since each one takes up some of its context.

/// For reviewing, mending and playing a level, writing a bot and running a loop.
const MAIN: [&str; 23] = [
    "level_review",
    "level_fix",
    "playtest_run",
    "playtest_audit",
    "playtest_compare",
    "scene_overview",
    "entity_get",
    "entity_create",
    "entity_update",
    "history",
    "wander_reference",
    "behavior_set",
    "script_read",
    "script_write",
    "component_new",
    "component_build",
    "component_check",
    "studio_overview",
    "studio_team_template",
    "studio_loop_define",
    "studio_loop_start",
    "studio_loop_advance",
    "studio_loop_status",
];
/// What a member of a team needs besides.
const TEAM: [&str; 14] = [
    "studio_task_create",
    "studio_task_update",
    "studio_task_list",
    "studio_feedback_submit",
    "studio_feedback_list",
    "studio_feedback_update",
    "studio_decide",
    "studio_message_send",
    "studio_inbox",
    "playtest_tune",
    "wander_inspect",
    "scene_query",
    "entity_delete",
    "viewport_capture",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ToolSet {
    Main,
    /// Fewer than 40.
    Core,
    #[default]
    All,
}

impl ToolSet {
    pub fn has(self, tool: &str) -> bool {
        self == Self::All || MAIN.contains(&tool) || self == Self::Core && TEAM.contains(&tool)
    }
}
