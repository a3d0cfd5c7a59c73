"""A member of the roster, on a connection of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import anyio

from .budget import Rounds
from .caller import Caller, Run
from .connection import Connection
from .errors import PlaycrewError
from .memory import AgentMemory, ChannelMemory, Memory, Scope, shared_memory
from .records import Brief, Profile

SECONDS_TO_SIGN_OFF = 5


class Member(Caller):
    """Its calls bear its name, and the host holds them to its rights."""

    def __init__(self, connection: Connection, run: Run, profile: Profile, brief: Brief) -> None:
        super().__init__(connection, run)
        self.id, self.profile, self.brief = profile.id, profile, brief

    def memory(self, scope: Scope = "agent") -> Memory:
        """A team is the members of one discipline."""
        match scope:
            case "agent":
                return AgentMemory(self)
            case "team":
                return ChannelMemory(self, f"memory-{self.profile.discipline}")
        return shared_memory(self, scope)


def rounds_of(brief: Brief, run: Run) -> Rounds:
    """The count outlasts resuming, since a finished step does not report again."""
    if not (journal := run.journal):
        return Rounds(brief.agent, brief.max_rounds, 0, lambda _: None)
    key = journal.next_key(run.lane, brief.agent, "rounds", None)
    return Rounds(
        brief.agent, brief.max_rounds, int(journal.get(key) or 0), lambda it: journal.put(key, str(it))
    )


@asynccontextmanager
async def at_work(
    human: Connection, run: Run, name: str, activity: str, *, in_loop: bool = False
) -> AsyncIterator[Member]:
    # Looked up on the human's connection, so that it is not counted as the member's work.
    office = Caller(human, Run())
    brief = await office.brief_of(name, in_loop=in_loop)
    profile = next(it for it in await office.roster() if it.id == brief.agent)
    async with human.host.open(profile.id) as connection:
        member = Member(connection, replace(run, rounds=rounds_of(brief, run)), profile, brief)
        await member.studio_presence(status="working", activity=activity)
        try:
            yield member
        finally:
            # Also after a cancel. A host that has gone must not hide why the work ended.
            with anyio.move_on_after(SECONDS_TO_SIGN_OFF, shield=True), suppress(PlaycrewError):
                await member.studio_presence(status="idle")
