"""Workflows, kills and traces."""

import codecs
import os
import shutil
import signal
import subprocess
import sys

import pytest

from playcrew import PlaycrewError, Task, connect, read_trace
from support import PACKAGE, answering, define_loop, reports, titles

pytestmark = pytest.mark.anyio

# Dies when the host has made the second edit, and before the journal has heard of it.
DYING_CREW = """
import asyncio, os, signal, sys
import playcrew
from playcrew.connection import Connection

send = Connection.send

async def send_and_die(self, tool, arguments):
    reply = await send(self, tool, arguments)
    if tool == "transform" and "die" in sys.argv:
        os.kill(os.getpid(), signal.SIGKILL)
    return reply

async def agent(me, job):
    rift = await me.entity_get(entity="Rift")
    await me.entity_update(entity="Rift", vars={"width": rift["vars"]["width"] / 2})
    await me.transform(entity="Rift", translate=[1, 0, 0])

async def main():
    async with playcrew.connect(sys.argv[1]) as studio:
        await studio.run_loop("work", agent)

Connection.send = send_and_die
asyncio.run(main())
"""


def journal_of(game):
    return game / ".playcrew/journals/workflow-chores.jsonl"


async def chores(studio, *names, **options):
    async with studio.workflow("chores", **options) as run:
        for name in names:
            await run.studio_task_create(title=name)


async def test_a_killed_loop_repeats_no_edit(game):
    def crew(*flags):
        command = [sys.executable, "-c", DYING_CREW, game, *flags]
        return subprocess.run(command, env={**os.environ, "PYTHONPATH": str(PACKAGE / "src")}).returncode

    async with connect(game) as studio:
        await define_loop(studio, ["cirro"])
        assert (crew("die"), crew()) == (-signal.SIGKILL, 0)
        rift = await studio.entity_get(entity="Rift")
        assert (rift["vars"]["width"], rift["components"]["transform"]["position"][0]) == (1.2, 1)
        assert await reports(studio) == [("cirro", "Done.")]


async def test_a_workflow_does_only_what_is_new_until_it_is_restarted(game):
    async with connect(game) as studio:
        await chores(studio, "a", "a")
        await chores(studio, "b", "a", "a", "a")
        assert await titles(studio) == ["a", "a", "b", "a"]
        await chores(studio, "b", restart=True)
        assert await titles(studio) == ["a", "a", "b", "a", "b"]


async def test_steps_and_answers_are_kept_with_their_types(game):
    asked, results = [], []

    async def plan():
        asked.append("the model")
        return (await run.studio_task_create(title="Same")).parse(Task)

    async with connect(game, approve=answering(True, asked)) as studio:
        for count in (1, 2):
            async with studio.workflow("chores") as run:
                assert await run.approve("Begin?")
                results.append([await run.step("plan", plan, Task) for _ in range(count)])
        assert asked == ["Begin?", "the model", "the model"]
        assert [[it.id for it in tasks] for tasks in results] == [["T-1"], ["T-1", "T-2"]]
        with pytest.raises(PlaycrewError, match="pass its type as `kind`"):
            async with studio.workflow("untyped") as run:
                await run.step("plan", plan)


async def test_a_handled_refusal_is_repeated_and_a_fatal_one_is_tried_again(game):
    async def work():
        async with studio.workflow("chores") as run:
            with pytest.raises(PlaycrewError):
                await run.entity_get(entity="Lamp")
            return await run.entity_update(entity="Lamp", tags=["lit"])

    async with connect(game) as studio:
        with pytest.raises(PlaycrewError, match="not_found"):
            await work()
        await studio.entity_create(name="Lamp")
        await work()
        assert (await studio.entity_get(entity="Lamp"))["tags"] == ["lit"]


@pytest.mark.parametrize(
    "damage",
    [lambda it: it[:-20], lambda it: codecs.BOM_UTF8 + it.replace(b"\n", b"\r\n").rstrip()],
    ids=["torn", "edited"],
)
async def test_a_torn_or_edited_journal_loses_nothing(game, damage):
    async with connect(game) as studio:
        await chores(studio, "a", "b")
        journal_of(game).write_bytes(damage(journal_of(game).read_bytes()))
        for _ in range(2):
            await chores(studio, "a", "b", "c")
        assert await titles(studio) == ["a", "b", "c"]


async def test_a_workflow_that_cannot_run_safely_is_refused(game):
    async with connect(game) as studio:
        async with studio.workflow("chores"):
            with pytest.raises(PlaycrewError, match="conflict"):
                await chores(studio, "a", restart=True)
        journal_of(game).write_text(journal_of(game).read_text() + "oops\n")
        with pytest.raises(PlaycrewError, match=r"workflow-chores\.jsonl:3"):
            await chores(studio, "a")
        with pytest.raises(PlaycrewError, match="cannot name a workflow"):
            async with studio.workflow("../chores"):
                pass
        assert await titles(studio) == []


async def test_a_trace_replays_on_a_copy_as_the_same_members(game, tmp_path):
    async def agent(me, job):
        await me.entity_create(name=f"Lamp of {me.id}")
        await me.studio_task_create(title="Light it")
        return "Placed."

    copy, trace = shutil.copytree(game, tmp_path / "copy"), tmp_path / "traces/run.jsonl"
    async with connect(game, trace=trace) as studio:
        await define_loop(studio, ["cirro"], ["stratus"])
        await studio.run_loop("work", agent)
    assert [it.member for it in read_trace(trace) if it.tool == "entity_create"] == ["cirro", "stratus"]
    async with connect(copy) as studio:
        await studio.replay(trace)
        assert [it.created_by for it in await studio.tasks()] == ["cirro", "stratus"]
        assert await reports(studio) == [("cirro", "Placed."), ("stratus", "Placed.")]
    assert (copy / "scenes/main.sky.json").read_text() == (game / "scenes/main.sky.json").read_text()
