"""The path of every call and step: the journal, then the budgets, then the host."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from .budget import Meter, Rounds
from .connection import Connection
from .errors import PlaycrewError
from .journal import Journal
from .records import Brief, Feedback, Profile, Task, Usage
from .reply import Model, Reply
from .tools import READ_ONLY, Tools

Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    """The workflow or loop that a caller is in. `lane` keeps one assignment's entries from another's."""

    journal: Journal | None = None
    lane: str = ""
    meters: tuple[Meter, ...] = ()
    rounds: Rounds | None = None


class Caller(Tools):
    """What the human and a member can both do."""

    def __init__(self, connection: Connection, run: Run) -> None:
        self._connection, self._run = connection, run

    async def call(self, tool: str, /, **arguments: Any) -> Reply:
        """Calls any tool by name. A refusal raises `PlaycrewError`."""
        arguments = to_jsonable_python({name: it for name, it in arguments.items() if it is not None})
        # Presence does not outlast the host, so it is said again on resuming.
        if self._run.journal and tool != "studio_presence":
            return await self._call_once(self._run.journal, tool, arguments)
        reply = await self._send(tool, arguments)
        if error := reply.error():
            raise error
        return reply

    async def _call_once(self, journal: Journal, tool: str, arguments: dict[str, Any]) -> Reply:
        key = journal.next_key(self._run.lane, self._connection.member, tool, arguments)
        if known := journal.get(key):
            reply = Reply.model_validate_json(known)
        else:
            # The key covers a kill between the host's commit and the journal's.
            reply = await self._send(
                tool, arguments if tool in READ_ONLY else {"request_key": key, **arguments}
            )
        error = reply.error()
        if not known and not (error and error.is_interruption):
            journal.put(key, reply.model_dump_json())
        if error:
            journal.note_refusal(error, key)
            raise error
        return reply

    async def _send(self, tool: str, arguments: dict[str, Any]) -> Reply:
        if tool not in ("studio_presence", "studio_usage_report"):
            self._check(requests=0)
        reply = await self._connection.send(tool, arguments)
        if tool == "studio_usage_report" and not reply.is_error:
            await self._count(reply, is_own="agent" not in arguments)
            if (rounds := self._run.rounds) and arguments.get("agent", rounds.member) == rounds.member:
                rounds.count()
                rounds.check(0)
        return reply

    async def _count(self, usage: Reply, is_own: bool) -> None:
        if is_own and self._connection.member:
            totals = {self._connection.member: usage.parse(Usage).spent}
        else:
            totals = {it.id: it.usage.spent for it in await self._outside_run().roster()}
        for meter in self._run.meters:
            meter.count(totals)

    def _outside_run(self) -> "Caller":
        return Caller(self._connection, Run())

    def check_budget(self, tokens: int = 0) -> None:
        """Raises `BudgetSpent` unless there is room for one more model request of so many tokens."""
        self._check(requests=1, tokens=tokens)

    def _check(self, *, requests: int, tokens: int = 0) -> None:
        for meter in self._run.meters:
            meter.check(self._connection.member, tokens)
        if self._run.rounds:
            self._run.rounds.check(requests)

    async def step(
        self,
        name: str,
        work: Callable[[], Awaitable[Result]],
        kind: type[Result] | None = None,
        *,
        tokens: int = 0,
    ) -> Result:
        """Does work that is no tool call, such as a model request, and keeps its result for resuming.

        The result is plain JSON, unless `kind` names a type that pydantic can store. `tokens` is the most
        that the work can use: it does not begin unless every budget has room for them.
        """

        async def within_budget() -> Result:
            self.check_budget(tokens)
            with ExitStack() as reservations:
                for meter in self._run.meters:
                    reservations.enter_context(meter.reserve(self._connection.member, tokens))
                return await work()

        return await self._keep(name, within_budget, kind)

    async def _keep(
        self, name: str, work: Callable[[], Awaitable[Result]], kind: type[Result] | None
    ) -> Result:
        journal = self._run.journal
        if not journal:
            return await work()
        adapter: TypeAdapter[Result] = TypeAdapter(kind or cast(Any, JsonValue))
        key = journal.next_key(self._run.lane, self._connection.member, name)
        if not (known := journal.get(key)):
            self._check(requests=0)
            with journal.inside(key):
                result = await work()
            try:
                known = adapter.dump_json(adapter.validate_python(result), by_alias=True).decode()
            except ValidationError as cause:
                why = f"the step `{name}` returned a {type(result).__name__}, which cannot be kept"
                raise PlaycrewError(
                    "invalid_arguments", why, "return plain JSON, or pass its type as `kind`"
                ) from cause
            journal.put(key, known)
        return adapter.validate_json(known)

    async def approve(self, question: str) -> bool:
        """Asks the connection's approver. A resumed run does not ask again."""
        approver = self._connection.host.approve
        if not approver:
            raise PlaycrewError(
                "invalid_state", f"nobody can answer `{question}`", "pass `approve=` to `connect`"
            )
        return await self._keep(question, lambda: approver(question), bool)

    async def pages(self, tool: str, /, **arguments: Any) -> list[Reply]:
        """Every page of a tool that replies with `next_offset`."""
        replies = [await self.call(tool, **arguments)]
        while "next_offset" in replies[-1]:
            replies.append(await self.call(tool, **{**arguments, "offset": replies[-1]["next_offset"]}))
        return replies

    async def _records(self, model: type[Model], tool: str, key: str, **arguments: Any) -> list[Model]:
        return [model.model_validate(it) for page in await self.pages(tool, **arguments) for it in page[key]]

    async def roster(self) -> list[Profile]:
        return await self._records(Profile, "studio_agent_list", "agents", include_profiles=True)

    async def tasks(self, status: str = "all", *, assignee: str | None = None) -> list[Task]:
        return await self._records(Task, "studio_task_list", "tasks", status=status, assignee=assignee)

    async def feedback(self, status: str = "all") -> list[Feedback]:
        return await self._records(Feedback, "studio_feedback_list", "feedback", status=status)

    async def brief_of(self, member: str, *, in_loop: bool = False) -> Brief:
        """The member's system prompt, and the tools that it may use."""
        pages = await self.pages("studio_agent_brief", agent=member, loop_member=in_loop)
        offered = {it["name"] for it in pages[0]["tools"]}
        tools = [it for it in await self._connection.tools() if it.name in offered]
        prompt = "".join(page["system_prompt"] for page in pages)
        return Brief.model_validate({**pages[-1].data, "system_prompt": prompt, "tools": tools})
