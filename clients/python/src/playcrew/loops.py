"""Drives a loop: the host says who is to do what, and an agent does it."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from .approval import Approver
from .budget import BudgetSpent
from .caller import Caller, Run
from .connection import Connection, Host
from .errors import PlaycrewError
from .journal import Journal
from .member import Member, at_work
from .records import Assignment, LoopStatus

Agent = Callable[[Member, Assignment], Awaitable[str | None]]
"""Does one assignment as the member, and returns its report."""

log = logging.getLogger("playcrew")


async def loop_status(human: Caller, name: str) -> LoopStatus:
    pages = await human.pages("studio_loop_status", loop=name, history=False)
    assignments = [it for page in pages for it in page.data.get("assignments", [])]
    return LoopStatus.model_validate({**pages[-1].data, "assignments": assignments})


async def find_or_define(human: Caller, name: str) -> str:
    """The loop's name as the host spells it."""
    hints = []
    for tool, argument, key in [
        ("studio_loop_status", "loop", "loop"),
        ("studio_loop_define", "template", "name"),
    ]:
        try:
            return str((await human.call(tool, **{argument: name}))[key])
        except PlaycrewError as refusal:
            if refusal.code != "not_found":
                raise
            hints.append(refusal.hint)
    raise PlaycrewError("not_found", f"there is no loop or template `{name}`", "; ".join(filter(None, hints)))


def journal_path(host: Host, name: str) -> Path:
    """No tool says which run a loop is in, so its file is read."""
    state = json.loads((host.project / f"studio/loops/{name}.loop.json").read_bytes())["state"]
    run = f"run-{state['run']}-{round(state['started_epoch'] * 1000)}"
    return host.private_folder / "journals" / name / f"{run}.jsonl"


@dataclass
class Driver:
    connection: Connection
    name: str
    agent: Agent
    gate: Approver | None
    journal: Journal
    run: Run
    handing_in: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.human = Caller(self.connection, Run())

    async def drive(self) -> LoopStatus:
        while True:
            status = await loop_status(self.human, self.name)
            if status.status == "awaiting_approval" and self.gate:
                answer = await self.gate(f"Go on to the stage `{status.stage}` of `{self.name}`?")
                await self.human.studio_loop_advance(loop=self.name, approve=answer)
            elif status.status != "running":
                return status
            elif not status.assignments:
                await self.human.studio_loop_advance(loop=self.name)
            elif reason := self.spent_budget():
                await self.human.studio_loop_stop(loop=self.name, reason=reason)
            else:
                await self.work_stage(status)

    def spent_budget(self) -> str | None:
        try:
            Caller(self.connection, self.run).check_budget()
        except BudgetSpent as spent:
            return spent.message
        return None

    async def work_stage(self, stage: LoopStatus) -> None:
        """A failure becomes the member's report, unless all have failed or the host was lost."""
        members = [it.agent for it in stage.assignments]
        if stage.parallel:
            outcomes = await asyncio.gather(*(self.take_turn(stage, it) for it in members))
        else:
            outcomes = [await self.take_turn(stage, it) for it in members]
        failures = {member: error for member, error in zip(members, outcomes, strict=True) if error}
        for error in failures.values():
            if len(failures) == len(members) or isinstance(error, PlaycrewError) and error.is_interruption:
                raise error
        for member, error in failures.items():
            log.error("%s failed in the stage `%s`", member, stage.stage, exc_info=error)
            await self.hand_in(stage, member, f"I failed: {type(error).__name__}: {error}")

    async def awaited(self, stage: LoopStatus, member: str) -> Assignment | None:
        """Read anew, since it tells of others' work, and someone may have ended the stage."""
        now = await loop_status(self.human, self.name)
        is_same_stage = (now.iteration, now.stage_index) == (stage.iteration, stage.stage_index)
        return next((it for it in now.assignments if is_same_stage and it.agent == member), None)

    async def take_turn(self, stage: LoopStatus, member: str) -> Exception | None:
        try:
            if assignment := await self.awaited(stage, member):
                await self.hand_in(stage, member, await self.carry_out(stage, assignment))
        except Exception as error:
            error.add_note(f"in the work of {member}, at the stage `{stage.stage}` of `{self.name}`")
            return error
        return None

    async def carry_out(self, stage: LoopStatus, assignment: Assignment) -> str:
        async def as_given() -> Assignment:
            return assignment

        async def work(member: Member) -> str:
            # A resumed agent gets its first assignment again, with the tasks that it has since closed.
            given = await member._keep("assignment", as_given, Assignment)
            return await self.agent(member, given) or "Done."

        log.info("%s begins `%s`", assignment.agent, stage.stage)
        run = replace(self.run, lane=f"{stage.iteration}-{stage.stage_index}")
        activity = f"{self.name}: {stage.stage}"
        async with at_work(self.connection, run, assignment.agent, activity, in_loop=True) as member:
            try:
                with self.journal.attempt():
                    return await member._keep("report", lambda: work(member), str)
            except BudgetSpent as spent:
                return f"I stopped: {spent.message}."

    async def hand_in(self, stage: LoopStatus, member: str, report: str) -> None:
        """On the human's connection, since it may play a playtest, which is no member's work."""
        async with self.handing_in:
            if await self.awaited(stage, member):
                log.info("%s reports: %s", member, report)
                await self.human.studio_loop_advance(
                    loop=self.name, reports=[{"agent": member, "report": report}]
                )
