"""Connections, typed calls, members and approvals."""

import asyncio
import io
import os
import subprocess
import sys

import pytest

from conftest import PLAYCREW
from playcrew import PlaycrewError, Playtest, Task, ask_at_terminal, connect
from support import PACKAGE, answering

pytestmark = pytest.mark.anyio


def test_the_generated_methods_are_fresh():
    fresh = subprocess.check_output([sys.executable, PACKAGE / "scripts/generate_tools.py"], text=True)
    is_fresh = fresh == (PACKAGE / "src/playcrew/tools.py").read_text()
    assert is_fresh, "run the command at the end of docs/python.md"


async def test_replies_give_data_records_and_pictures(game):
    async with connect(game) as studio:
        assert (await studio.studio_task_create(title="Paint")).parse(Task).id == "T-1"
        played = await studio.playtest_run(seconds=2, runs=1)
        assert played.png.startswith(b"\x89PNG") and played.parse(Playtest).metrics["runs"] == 1
        assert "Rift" in (await studio.call("entity_get", entity=12)).text
        assert (await studio.nav_path(from_=[0, 0, 0], to=[0, 0, 1])).data
        with pytest.raises(KeyError, match="no `colour` in this reply"):
            played["colour"]


async def test_long_lists_and_briefs_come_whole(game):
    async with connect(game) as studio:
        for number in range(12):
            await studio.studio_task_create(title=str(number), description="word " * 600)
        await studio.studio_agent_define(id="cirro", memory=[f"{n} " + "é" * 240 for n in range(30)])
        assert len(await studio.pages("studio_task_list")) > 1
        assert [it.title for it in await studio.tasks()] == [str(number) for number in range(12)]
        assert (await studio.brief_of("cirro")).system_prompt.count("é" * 240) == 30


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [("entity_get", {"entity": "Rifd"}, "Rift"), ("entity_gett", {}, "entity_get")],
)
async def test_a_refusal_leaves_the_block_as_itself(game, tool, arguments, hint):
    with pytest.raises(PlaycrewError) as refusal:
        async with connect(game) as studio, studio.member("cirro") as cirro:
            await cirro.call(tool, **arguments)
    assert refusal.value.code == "not_found" and hint in refusal.value.hint


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"program": "./absent"}, "PLAYCREW"),
        ({"project": "absent"}, "playcrew init"),
        ({"attach": True}, "playcrew serve"),
    ],
)
async def test_a_failed_start_says_how_to_mend_it(game, options, said):
    with pytest.raises(PlaycrewError, match=said):
        async with connect(**{"project": game, **options}):
            pass


async def test_the_program_is_found_on_the_path(game, monkeypatch):
    monkeypatch.delenv("PLAYCREW")
    monkeypatch.setenv("PATH", os.path.dirname(PLAYCREW))
    async with connect(game) as studio:
        assert len(await studio.roster()) == 4


async def test_a_member_is_named_and_confined(game):
    async with connect(game) as studio:
        async with studio.member("@Drizzle") as drizzle:
            assert (await drizzle.studio_task_create(title="Look"))["created_by"] == "drizzle"
            offered = {it.name: it for it in drizzle.brief.tools}
            assert "entity_delete" not in offered and offered["entity_get"].input_schema["required"] == [
                "entity"
            ]
            for claim in ({}, {"as": "cirro"}):
                with pytest.raises(PlaycrewError, match="permission_denied"):
                    await drizzle.call("entity_delete", entity="Rift", **claim)
        with pytest.raises(PlaycrewError, match="the roster: nimbus"):
            async with studio.member("zed"):
                pass


async def test_the_panel_shows_presence_and_usage_until_the_work_is_cancelled(served):
    has_begun = asyncio.Event()

    async def work(studio):
        async with studio.member("cirro", "Pacing the rift") as cirro:
            await cirro.studio_usage_report(model="claude-opus-5-5", input_tokens=1_000_000)
            has_begun.set()
            await asyncio.Event().wait()

    async with connect(served.start().folder) as studio, asyncio.TaskGroup() as tasks:
        working = tasks.create_task(work(studio))
        await has_begun.wait()
        page = served.request("/roster")[2]
        assert "Pacing the rift" in page and "$4.00" in page
        working.cancel()
    assert "Pacing the rift" not in served.request("/roster")[2]


@pytest.mark.parametrize("answer", [True, False, None])
async def test_a_tool_that_must_be_asked_for_needs_a_yes(game, answer):
    asked = []
    async with connect(game, approve=None if answer is None else answering(answer, asked)) as studio:
        await studio.studio_agent_define(id="cirro", autonomy="ask")
        async with studio.member("cirro") as cirro:
            edit = cirro.entity_update(entity="Rift", vars={"width": 1})
            await asyncio.gather(edit, return_exceptions=True)
        assert (await studio.entity_get(entity="Rift"))["vars"]["width"] == (1 if answer else 2.4)
    assert ["cirro to call entity_update" in it for it in asked] == ([] if answer is None else [True])


async def test_an_approvers_exception_arrives_as_itself(game):
    async def broken(question):
        raise TimeoutError

    async with connect(game, approve=broken) as studio, studio.member("cirro") as cirro:
        await studio.studio_agent_define(id="cirro", autonomy="ask")
        with pytest.raises(TimeoutError):
            await cirro.entity_delete(entity="Rift")
        assert (await cirro.entity_get(entity="Rift"))["name"] == "Rift"


@pytest.mark.parametrize(("typed", "answer"), [("Yes\r\n", True), ("\n", False), ("", False)])
async def test_the_terminal_needs_a_yes(monkeypatch, typed, answer):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert await ask_at_terminal("Go on?") is answer
