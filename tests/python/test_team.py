"""An agent with nothing but MCP builds a level, and runs a team on it."""

import json

import pytest

from conftest import call, connect

pytestmark = pytest.mark.anyio

WALKER = """var home = (0, 0, 0)
on start home = self.position end
on tick
  walk(self, (axis("move").x, 0, -axis("move").y))
  if pressed("jump") then jump(self) end
  if self.position.y < -5 then emit "death" with {cause: "fall"} teleport(self, home) end
end
on event "death" teleport(self, home) end"""

FIRE = """param depth = 3.2 in 0.4..4
on start self.scale.z = depth end
on trigger_enter "player" emit "death" end"""


async def build_level(client):
    def create(name, position, scale, **more):
        return "entity_create", {"name": name, "mesh": "cube", "position": position, "scale": scale, **more}

    steps = [
        create("Floor", [0, -0.5, 0], [6, 1, 22]),
        create("Hero", [0, 0.8, 8], [0.7, 1.6, 0.7], tags=["player"]),
        create("Fire", [0, 0, 0], [8, 0.2, 1], tags=["hazard"]),
        create("Exit", [0, 0.5, -8], [1, 1, 1], tags=["goal"]),
        ("physics_add", {"entity": "Floor", "preset": "static_level"}),
        ("physics_add", {"entity": "Hero", "preset": "player_character"}),
        ("physics_add", {"entities": ["Fire", "Exit"], "preset": "trigger_zone"}),
        ("behavior_set", {"entity": "Hero", "name": "Walker", "source": WALKER}),
        ("behavior_set", {"entity": "Fire", "name": "Fire", "source": FIRE}),
    ]
    await call(client, "scene_new", {"name": "Ford", "empty": True})
    await call(client, "batch", {"operations": [{"tool": tool, "args": args} for tool, args in steps]})
    await call(client, "studio_team_template", {"template": "aaa_strike_team"})


async def work(client, template, assignment):
    """Does what the stage asks, as its member, with only the tools of that member's brief."""
    member, stage = assignment["agent"], assignment["stage"]
    brief = await call(client, "studio_agent_brief", {"agent": member, "loop_member": True})
    assert "{{" not in assignment["prompt"]

    async def use(tool, **arguments):
        assert tool in [it["name"] for it in brief["tools"]]
        return await call(client, tool, {**arguments, "as": member})

    is_art = template == "art_pass_with_critic"
    undecided = (await use("studio_feedback_list", status="needs_decision"))["feedback"]
    task = {
        "title": "Repaint the floor" if is_art else "Narrow the fire",
        "discipline": "art" if is_art else "design",
    }
    if stage == "critique" and not (await use("studio_feedback_list"))["total"]:
        await use("studio_feedback_submit", category="visuals", summary="The floor is drab")
        return "Filed."
    if stage in ("triage", "review"):
        for item in undecided:
            await use(
                "studio_decide", feedback=item["id"], verdict="act", rationale="It is real.", tasks=[task]
            )
        return "Ruled." if undecided else "SIGNOFF"
    if stage in ("plan", "decide"):
        await use("studio_task_create", **task, feedback=[item["id"] for item in undecided])
    if stage == "judge":
        for item in (await use("studio_feedback_list", status="fixed"))["feedback"]:
            await use("studio_feedback_update", feedback=item["id"], status="verified")
    for task_id in assignment["tasks"]:
        await use("studio_task_claim", task=task_id)
        if is_art:
            await use("entity_update", entity="Floor", components={"mesh": {"color": "#8a6b3c"}})
        else:
            await use("entity_update", entity="Fire", vars={"depth": 0.6})
        await use("studio_task_update", task=task_id, status="done")
    return "Done."


@pytest.mark.parametrize(
    "template",
    ["playtest_fix_verify", "art_pass_with_critic", "balance_tuning", "vertical_slice_sprint", "bug_bash"],
)
async def test_each_template_runs_to_its_end(tmp_path, era, template):
    async with connect(tmp_path, era) as client:
        await build_level(client)
        scene = tmp_path / "scenes/main.sky.json"
        before = scene.read_text()
        await call(client, "studio_loop_define", {"template": template, "as": "nimbus"})
        status = await call(client, "studio_loop_start", {"loop": template, "as": "nimbus"})
        while status["status"] == "running":
            assignment = status["assignments"][0]
            report = {"report": await work(client, template, assignment)}
            advance = {"loop": template, "reports": [report], "as": assignment["agent"]}
            status = await call(client, "studio_loop_advance", advance)
    state = json.loads((tmp_path / f"studio/loops/{template}.loop.json").read_text())["state"]
    stages = [stage for iteration in state["iterations"] for stage in iteration["stages"]]
    assert state["status"] == "done" and scene.read_text() != before
    assert {stage["status"] for stage in stages} <= {"done", "skipped"}
    if template != "bug_bash":
        assert "max iterations" not in state["stop_reason"]


async def test_the_known_recipes_run_as_written(tmp_path, era):
    loop = "playtest_fix_verify"
    async with connect(tmp_path, era) as client:

        async def run(tool, arguments):
            return await call(client, tool, arguments)

        await build_level(client)
        await run("studio_loop_define", {"template": loop, "goal": "Newcomers reach the exit"})
        await run("studio_loop_start", {"loop": loop})
        await run(
            "studio_loop_advance", {"loop": loop, "reports": [{"agent": "nimbus", "report": "Ruled on F-1."}]}
        )
        assert (await run("studio_loop_status", {"loop": loop}))["waiting_for"] == ["bolt", "drizzle"]

        assert len((await run("studio_overview", {"include_catalog": True}))["catalog"]["roles"]) == 24
        await run("studio_inbox", {"as": "stratus"})
        bots = {"policy": "goal_seeker", "runs": 3, "seconds": 45}
        persona = {"reaction_time": 0.45, "skill": 0.4, "curiosity": 0.6, "patience": 12}
        before = (await run("playtest_run", {**bots, "label": "newcomer", "persona": persona}))["id"]
        found = {"category": "difficulty", "severity": "high", "summary": "Most runs end at the ford"}
        found |= {"as": "drizzle", "evidence": {"playtest": before}, "fingerprint": "ford"}
        item = (await run("studio_feedback_submit", found))["id"]
        task = {
            "title": "Widen the ford",
            "acceptance": ["one death a run at most"],
            "assignee": "@level_designer",
        }
        ruling = {"feedback": item, "verdict": "act", "rationale": "The ford is too narrow."}
        await run("studio_decide", {**ruling, "targets": {"deaths": {"max": 1}}, "tasks": [task]})
        message = {"as": "nimbus", "text": "@lighting_artist please light the ford", "feedback": item}
        assert (await run("studio_message_send", message))["mentions"] == ["aurora"]
        await run("studio_agent_brief", {"agent": "cirro", "loop_member": True})
        assert (await run("studio_task_claim", {"as": "cirro"}))["id"] == "T-1"
        await run("entity_update", {"as": "cirro", "entity": "Fire", "vars": {"depth": 0.6}})
        await run(
            "studio_task_update",
            {"as": "cirro", "task": "T-1", "status": "review", "comment": "Now 3 m wide."},
        )
        after = (await run("playtest_run", bots))["id"]
        compared = await run("playtest_compare", {"before": before, "after": after, "feedback": item})
        assert compared["effect"]["status"] == "improved"

        usage = {"input_tokens": 30000, "output_tokens": 2000, "model": "claude-opus-5-5"}
        report = {"agent": "cirro", "report": "T-1 is done.", "usage": usage}
        assert (await run("studio_loop_advance", {"loop": loop, "reports": [report]}))["tokens_used"] == 32000
        await run("studio_loop_advance", {"loop": loop, "approve": True})
        rights = {"autonomy": "autonomous", "permissions": {"network": "allow", "dcc": "ask", "code": "off"}}
        assert rights.items() <= (await run("studio_agent_define", {"id": "nimbus", **rights})).items()
