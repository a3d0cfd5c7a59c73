import json
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from xml.etree import ElementTree

import pytest

from crew import Crew, task
from servers import Anthropic, Say, failure


class Stall:
    """A reply that does not come until the test ends."""

    def __init__(self):
        self.is_asked = threading.Event()

    def __call__(self, _):
        self.is_asked.set()
        time.sleep(60)
        return Say()


def script(folder, **agents):
    def turn(calls):
        return {"tool_calls": [{"name": name, "input": given} for name, given in calls]}

    path = folder / "script.json"
    path.write_text(
        json.dumps({"agents": {who: [turn(it) for it in turns] for who, turns in agents.items()}})
    )
    return "--mock", str(path)


def test_a_parallel_stage_asks_at_once_and_survives_one_failure(tmp_path):
    crew, together = Crew(tmp_path, ["cirro", "stratus"]), threading.Barrier(2, timeout=60)

    def answer(request):
        together.wait()
        return (
            Say("Fine.") if "(@cirro)" in request["system"][0]["text"] else failure(403, "permission_error")
        )

    with Anthropic(answer, answer) as server:
        crew.run(server)
    assert crew.reports()["cirro"] == "Fine." and "I failed" in crew.reports()["stratus"]
    assert len(list(tmp_path.glob(".playcrew/transcripts/work/*/*.jsonl"))) == 2


def test_one_runner_drives_a_loop_and_ctrl_c_stops_it(tmp_path):
    crew, stall = Crew(tmp_path), Stall()
    with Anthropic(stall) as server:
        first = crew.start(server)
        assert stall.is_asked.wait(60)
        assert "another runner" in crew.run(server, code=1)
        first.send_signal(signal.SIGINT)
        assert first.wait(30) == 1
    assert [crew.state()[it] for it in ["status", "stop_reason"]] == ["stopped", "cancelled"]


def test_a_killed_runner_goes_on_with_the_same_conversation(tmp_path):
    crew, stall = Crew(tmp_path), Stall()
    with Anthropic(
        Say("", [task("one"), ("studio_memory", {"action": "note", "text": "New"})]), stall
    ) as server:
        first = crew.start(server)
        assert stall.is_asked.wait(60)
        first.kill()
        first.wait()
        # As if it had died between a call and the line that tells of it.
        [transcript] = tmp_path.glob(".playcrew/transcripts/work/*/*.jsonl")
        lines = transcript.read_text().splitlines(keepends=True)
        transcript.write_text("".join(lines[:2]) + lines[2][:20])
        crew.run(server)
    assert crew.tasks() == ["one"] and crew.read("agents/cirro.agent.json")["memory"] == ["New"]
    assert crew.read("studio/usage.json")["agents"]["cirro"]["requests"] == 2


def kill_until_done(crew, flags, shortest, growth):
    """Lives start short in each stage and grow, so that the deaths fall all through the run."""
    dice, deaths = random.Random(7), Counter()
    while (state := crew.state())["status"] != "done":
        stage = sum(len(it.get("stages", [])) for it in state.get("iterations", []))
        runner = crew.start(None, *flags)
        try:
            runner.wait(dice.uniform(0.7, 1) * shortest * growth ** deaths[stage])
        except subprocess.TimeoutExpired:
            runner.kill()
            deaths[stage] += 1
        log = runner.communicate()[0]
        assert runner.returncode in (0, -signal.SIGKILL), log
    return deaths.total()


def test_killing_a_model_crew_again_and_again_repeats_nothing(tmp_path):
    crew = Crew(tmp_path / "game", ["cirro", "stratus"], ["nimbus"])

    def turns(who):
        def calls(name):
            feedback = {"category": "fun", "summary": name}
            return [task(name), ("studio_feedback_submit", feedback), ("entity_create", {"name": name})]

        return [calls(f"{who}{n}") for n in range(12)]

    members = ["cirro", "stratus", "nimbus"]
    flags = script(tmp_path, **{it: turns(it) for it in members})
    assert kill_until_done(crew, flags, 0.05, 1.1) > 2
    names = sorted(f"{who}{n}" for who in members for n in range(12))
    entities = [it["name"] for it in crew.read("scenes/main.sky.json")["entities"]]
    assert sorted(crew.tasks()) == names == sorted(it for it in entities if it[-1].isdigit())
    assert sorted(it["summary"] for it in crew.read("studio/feedback.json")["items"]) == names


def test_killing_the_builtin_crew_changes_nothing_of_the_outcome(tmp_path):
    def outcome(name, drive):
        crew = Crew(tmp_path / name, example="cinder_run")
        crew.call("studio_loop_define", name="work", template="playtest_fix_verify")
        drive(crew, ["--provider", "builtin"])
        items = [
            [it[key] for key in ["summary", "status", "occurrences"]]
            for it in crew.read("studio/feedback.json")["items"]
        ]
        return (
            items,
            crew.tasks(),
            crew.read("scenes/main.sky.json"),
            len(crew.call("history", action="list")["entries"]),
        )

    def killing(crew, flags):
        assert kill_until_done(crew, flags, 0.4, 2.5) > 2

    assert outcome("killed", killing) == outcome("calm", lambda crew, flags: crew.run(None, *flags))


@pytest.mark.parametrize(
    ("member", "flags", "stop", "why"),
    [
        ({"budget": {"tokens": 479}}, [], {}, "479 tokens"),
        ({}, ["--budget-usd", "0.003"], {}, "$0.003"),
        ({"max_rounds": 3}, [], {}, "3 rounds"),
        ({}, [], {"token_budget": 479}, "token budget"),
    ],
)
def test_no_request_goes_past_a_budget(tmp_path, member, flags, stop, why):
    crew = Crew(tmp_path / "game", **stop)
    crew.call("studio_agent_define", id="cirro", **member)
    crew.run(None, *script(tmp_path, cirro=[[task(str(n))] for n in range(9)]), *flags)
    assert len(crew.tasks()) == 3 and why in crew.reports()["cirro"]


def test_a_budget_spans_stages_and_no_member_lifts_it(tmp_path):
    crew = Crew(tmp_path / "game", ["cirro"], ["cirro"])
    crew.call("studio_agent_define", id="cirro", budget={"tokens": 400})
    crew.run(None, *script(tmp_path, cirro=[[task("a")], [], [task("b")], [task("c")]]))
    assert crew.tasks() == ["a", "b"]
    with pytest.raises(AssertionError, match="a larger budget"):
        crew.call("studio_agent_define", id="cirro", budget={}, **{"as": "nimbus"})


def test_an_ask_tool_needs_yes(tmp_path):
    crew = Crew(tmp_path / "game")
    crew.call("studio_agent_define", id="cirro", autonomy="ask")
    flags = script(tmp_path, cirro=[[("entity_create", {"name": "Box"})]])
    assert "declined" in crew.run(None, *flags) and "Box" not in str(crew.read("scenes/main.sky.json"))
    crew.run(None, *flags, "--yes")
    assert "Box" in str(crew.read("scenes/main.sky.json"))


def test_a_dry_run_prints_prompts_and_changes_nothing(tmp_path):
    crew = Crew(tmp_path, example="cinder_run")
    crew.call("studio_agent_define", id="drizzle", provider="anthropic")
    before = crew.files()
    log = crew.run(None, "--dry-run", "--loop", "playtest_fix_verify", "--iterations", "1")
    assert "## Mission" in log and "runs completed" in log and crew.files() == before
    assert "The fix for F-1 is measured" in log and "heatmap.png" not in log
    assert f'the game "{tmp_path.name}"' in log


def test_a_check_is_written_as_junit(tmp_path):
    crew, report = Crew(tmp_path / "game", ["nimbus"], director_signoff=True), tmp_path / "junit.xml"
    crew.run(None, "--provider", "mock", "--check", "--junit", str(report), code=1)
    cases = ElementTree.parse(report).findall(".//testcase[failure]")
    assert [it.get("name") for it in cases] == ["a director signs off"]
    crew.run(None, "--provider", "mock", "--check", "completion_rate>=0.9")


def test_a_broken_script_names_its_line(tmp_path):
    (tmp_path / "script.json").write_text('{"default": [\n{"stop": "soon"}]}')
    assert "script.json:2" in Crew(tmp_path / "game").run(
        None, "--mock", str(tmp_path / "script.json"), code=1
    )
