"""The way in: a project's studio, with the human's rights."""

import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Literal

from .approval import Approver
from .budget import UNLIMITED, Budget
from .caller import Caller, Run
from .connection import Host
from .errors import PlaycrewError
from .files import claim
from .journal import Journal
from .loops import Agent, Driver, find_or_define, journal_path, loop_status
from .member import Member, at_work
from .memory import Memory, shared_memory
from .program import AnyPath, find_program, find_project
from .records import LoopStatus
from .runs import open_run
from .tools import READ_ONLY
from .trace import read_trace


class Studio(Caller):
    def member(self, name: str, activity: str = "") -> AbstractAsyncContextManager[Member]:
        """Connects as a member, who shows as working until the block ends."""
        return at_work(self._connection, self._run, name, activity)

    def memory(self, scope: Literal["project", "global"] = "project") -> Memory:
        return shared_memory(self, scope)

    @asynccontextmanager
    async def workflow(
        self,
        name: str,
        *,
        budget: Budget = UNLIMITED,
        member_budget: Budget = UNLIMITED,
        restart: bool = False,
    ) -> AsyncIterator["Studio"]:
        """The studio, with a journal. Run again, the block gets the old results of all that it has done.

        `restart` drops the journal, so that everything is done anew.
        """
        if not re.fullmatch(r"[\w-]{1,100}", name):
            why = f"`{name}` cannot name a workflow"
            raise PlaycrewError("invalid_arguments", why, "use up to 100 letters, digits, `_` and `-`")
        path = self._connection.host.private_folder / "journals" / f"workflow-{name}.jsonl"
        with claim(path.with_suffix(".lock"), f"the workflow `{name}`"):
            if restart:
                path.unlink(missing_ok=True)
            journal = Journal(path)
            run = await open_run(self._connection, journal, self._run, budget, member_budget, is_loop=False)
            with journal.attempt():
                yield Studio(self._connection, run)

    async def run_loop(
        self,
        loop: str,
        agent: Agent,
        *,
        goal: str | None = None,
        iterations: int | None = None,
        gate: Approver | None = None,
        budget: Budget = UNLIMITED,
        member_budget: Budget = UNLIMITED,
    ) -> LoopStatus:
        """Starts or resumes a loop, or one made from the template of that name, and drives it to its end.

        Without `gate`, it returns at a human gate, and the next call goes on from there.
        """
        connection, human = self._connection, self._outside_run()
        name = await find_or_define(human, loop)
        # The runner's own lock: it and the panel then know that the loop is driven.
        with claim(connection.host.private_folder / f"lock-loop-{name}", f"the loop `{name}`"):

            async def start() -> str:
                if (await loop_status(human, name)).status not in ("running", "awaiting_approval"):
                    await human.studio_loop_start(loop=name, goal=goal, max_iterations=iterations)
                return journal_path(connection.host, name).name

            # A resumed workflow must not start a second run of a loop that has ended.
            started, path = await self.step(f"start {name}", start), journal_path(connection.host, name)
            if started != path.name:
                why = f"the loop `{name}` has been started again since this workflow ran it"
                raise PlaycrewError("conflict", why, "pass `restart=True`, or give the workflow a new name")
            journal = Journal(path)
            run = await open_run(connection, journal, self._run, budget, member_budget, is_loop=True)
            return await Driver(connection, name, agent, gate, journal, run).drive()

    async def replay(self, trace: AnyPath) -> int:
        """Makes a trace's changes again, as the same members and with no agent. Returns how many."""
        calls = [it for it in read_trace(trace) if not it.reply.is_error and it.tool not in READ_ONLY]
        callers: dict[str | None, Caller] = {None: self}
        async with AsyncExitStack() as connections:
            for number, call in enumerate(calls, 1):
                if call.member not in callers:
                    opened = await connections.enter_async_context(self._connection.host.open(call.member))
                    callers[call.member] = Caller(opened, self._run)
                try:
                    await callers[call.member].call(call.tool, **call.arguments)
                except PlaycrewError as error:
                    error.add_note(f"at change {number} of {len(calls)} in {trace}, a call of `{call.tool}`")
                    raise
        return len(calls)


@asynccontextmanager
async def connect(
    project: AnyPath = ".",
    *,
    program: AnyPath | None = None,
    attach: bool | None = None,
    approve: Approver | None = None,
    trace: AnyPath | None = None,
) -> AsyncIterator[Studio]:
    """Opens a project's studio.

    `attach`: `True` needs a running `playcrew serve`, `False` works alone, and `None` joins one if it can.
    `approve` answers for the tools that a member must ask for. While attached, the panel does.
    `trace` is a file that every call is added to.
    """
    flags = {None: ("--auto",), True: ("--attach",), False: ()}[attach]
    host = Host(
        find_program(program), find_project(project), flags, approve, Path(trace).resolve() if trace else None
    )
    async with host.open() as connection:
        yield Studio(connection, Run())
