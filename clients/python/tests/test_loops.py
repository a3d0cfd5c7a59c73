"""The loop driver, and budgets."""

import asyncio

import pytest

from playcrew import Budget, BudgetSpent, PlaycrewError, Reply, connect
from support import answering, define_loop, reports, titles

pytestmark = pytest.mark.anyio


async def idle(me, job):
    return None


async def spender(me, job):
    while True:
        await me.studio_usage_report(model="claude-opus-5-5", input_tokens=1000)
        await me.studio_task_create(title=me.id)


async def test_a_parallel_stage_works_at_once_and_a_failure_is_a_report(game):
    everyone = asyncio.Barrier(2)

    async def agent(me, job):
        await asyncio.wait_for(everyone.wait(), 120)
        assert "studio_loop_stop" not in [it.name for it in me.brief.tools]
        return {"nimbus": "Ruled."}[me.id]

    async with connect(game) as studio:
        await define_loop(studio, ["nimbus", "cirro"])
        assert (await studio.run_loop("Work", agent)).status == "done"
        assert await reports(studio) == [("nimbus", "Ruled."), ("cirro", "I failed: KeyError: 'cirro'")]


async def test_a_stage_in_turn_sees_earlier_work(game):
    async def agent(me, job):
        await me.studio_task_create(title=f"Left by {me.id}", assignee="drizzle")
        return str("Left by" in job.prompt)

    async with connect(game) as studio:
        await define_loop(studio, ["cirro", "stratus"], parallel=False, instruction="{{todo_tasks}}")
        await studio.run_loop("work", agent)
        assert await reports(studio) == [("cirro", "False"), ("stratus", "True")]


async def test_when_all_fail_it_raises_and_then_resumes_with_the_same_tasks(game):
    async def agent(me, job):
        await me.studio_task_update(task=job.tasks[0], status="done")
        await me.studio_task_create(title="Next")
        return str(1 / divisor)

    async with connect(game) as studio:
        await define_loop(studio, ["cirro"])
        await studio.studio_task_create(title="First", assignee="cirro")
        divisor = 0
        with pytest.raises(ZeroDivisionError):
            await studio.run_loop("work", agent)
        divisor = 2
        await studio.run_loop("work", agent)
        assert await reports(studio) == [("cirro", "0.5")] and await titles(studio) == ["First", "Next"]


async def test_each_iteration_and_run_works_anew_but_a_resumed_workflow_does_not(game):
    async def agent(me, job):
        await me.studio_task_create(title="Again")

    async with connect(game) as studio:
        await define_loop(studio, ["cirro"], iterations=2)
        await studio.run_loop("work", agent)
        for _ in range(2):
            async with studio.workflow("outer") as run:
                assert (await run.run_loop("work", agent, iterations=1)).status == "done"
        assert await titles(studio) == ["Again"] * 3


async def test_a_report_for_an_ended_stage_does_not_answer_the_next(game):
    async def agent(me, job):
        if job.stage == "stage0":
            await studio.studio_loop_advance(loop="work", complete_stage=True)
        return job.stage

    async with connect(game) as studio:
        await define_loop(studio, ["cirro"], ["cirro"])
        await studio.run_loop("work", agent)
        assert await reports(studio) == [("cirro", "stage1")]


@pytest.mark.parametrize(("answer", "ending"), [(True, "done"), (False, "stopped")])
async def test_only_its_own_approver_answers_a_gate(game, answer, ending):
    asked = []
    async with connect(game, approve=answering(True, asked)) as studio:
        await define_loop(studio, ["cirro"], gate={"approval": "human"})
        assert (await studio.run_loop("work", idle)).status == "awaiting_approval"
        assert (await studio.run_loop("work", idle, gate=answering(answer, asked))).status == ending
    assert len(asked) == 1 and "stage0" in asked[0]


async def test_a_second_driver_and_the_runner_are_refused(served):
    async def agent(me, job):
        with pytest.raises(PlaycrewError, match="conflict"):
            await studio.run_loop("work", idle)
        return served.command("studio", "run", "--provider", "builtin").communicate()[1]

    async with connect(served.folder) as studio:
        await define_loop(studio, ["cirro"])
        await studio.run_loop("work", agent)
        assert "another runner is driving" in (await reports(studio))[0][1]
        with pytest.raises(PlaycrewError, match="bug_bash"):
            await studio.run_loop("bug_bush", idle)


async def test_a_member_is_held_to_the_tighter_of_its_budgets(game):
    async with connect(game) as studio:
        await define_loop(studio, ["cirro", "stratus"], parallel=False)
        await studio.studio_usage_report(agent="cirro", input_tokens=50_000)
        await studio.studio_agent_define(id="stratus", budget={"usd": 0.008})
        assert (await studio.run_loop("work", spender, member_budget=Budget(tokens=3000))).status == "done"
        assert await titles(studio) == ["cirro", "cirro", "stratus"]
        assert (await reports(studio))[1] == ("stratus", "I stopped: stratus has spent its budget of $0.008.")


async def test_a_member_is_held_to_its_rounds(game):
    async def agent(me, job):
        async def ask():
            await me.studio_usage_report(input_tokens=1)

        for _ in range(9):
            await (me.step("ask", ask) if me.id == "cirro" else ask())
            await me.studio_task_create(title=me.id)

    async with connect(game) as studio:
        await define_loop(studio, ["cirro", "stratus"], parallel=False)
        for member in ("cirro", "stratus"):
            await studio.studio_agent_define(id=member, max_rounds=2)
        await studio.run_loop("work", agent)
        assert await titles(studio) == ["cirro", "cirro", "stratus", "stratus"]
        assert (await reports(studio))[0] == ("cirro", "I stopped: cirro has spent its 2 rounds.")
        assert next(it for it in await studio.roster() if it.id == "cirro").usage.requests == 2


async def test_steps_that_say_their_size_never_go_past_a_budget(game):
    async def agent(me, job):
        while True:
            await me.step("ask", lambda: me.studio_usage_report(input_tokens=1000), Reply, tokens=1000)

    async with connect(game) as studio:
        await define_loop(studio, ["cirro", "stratus", "nimbus"], parallel=True)
        ended = await studio.run_loop("work", agent, budget=Budget(tokens=4500))
        assert 3000 <= ended.tokens_used <= 4000


async def test_the_runs_budget_stops_the_loop(game):
    async with connect(game) as studio:
        await define_loop(studio, ["cirro", "stratus"], ["nimbus"], parallel=False)
        ended = await studio.run_loop("work", spender, budget=Budget(tokens=2500))
        assert (ended.status, ended.tokens_used) == ("stopped", 3000) and "2500 tokens" in ended.stop_reason


async def test_a_budget_outlasts_resuming(game):
    async with connect(game) as studio:
        for tokens in (2000, 2000, 3000):
            with pytest.raises(BudgetSpent):
                async with (
                    studio.workflow("spend", budget=Budget(tokens=tokens)) as run,
                    run.member("cirro") as me,
                ):
                    await spender(me, None)
            assert sum(it.usage.input_tokens for it in await studio.roster()) == tokens


async def test_a_budget_that_could_never_hold_is_refused(game):
    with pytest.raises(PlaycrewError, match="below 0"):
        Budget(usd=float("nan"))
    async with connect(game) as studio, studio.workflow("spend", budget=Budget(usd=1)) as run:
        await run.studio_usage_report(agent="cirro", model="homemade", input_tokens=5000)
        with pytest.raises(BudgetSpent, match="no known price"):
            await run.studio_overview()
