"""Notes that outlast a run. The host keeps all but the global ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import BaseModel

from .caller import Caller
from .errors import PlaycrewError
from .files import append_line, read_lines

Scope = Literal["agent", "team", "project", "global"]


class Memory(ABC):
    """A set of notes, oldest first."""

    async def recall(self, containing: str = "") -> list[str]:
        """The notes that have all of these words, in any case."""
        words = containing.casefold().split()
        return [note for note in await self._notes() if all(word in note.casefold() for word in words)]

    async def remember(self, note: str) -> None:
        if not note.strip():
            raise PlaycrewError("invalid_arguments", "the note is blank", "give it some text")
        if note.strip() not in await self._notes():
            await self._add(note.strip())

    async def forget(self, note: str) -> None:
        notes = await self._notes()
        if note.strip() not in notes:
            raise PlaycrewError("not_found", f"there is no note `{note}`", "give it as `recall` returns it")
        await self._remove(note.strip(), notes.index(note.strip()) + 1)

    @abstractmethod
    async def _notes(self) -> list[str]: ...

    @abstractmethod
    async def _add(self, note: str) -> None: ...

    @abstractmethod
    async def _remove(self, note: str, number: int) -> None: ...


class AgentMemory(Memory):
    """In the member's profile, and so in its brief."""

    def __init__(self, member: Caller) -> None:
        self._member = member

    async def _notes(self) -> list[str]:
        return list((await self._member.studio_memory(action="list"))["memory"])

    async def _add(self, note: str) -> None:
        await self._member.studio_memory(action="note", text=note)

    async def _remove(self, note: str, number: int) -> None:
        await self._member.studio_memory(action="forget", number=number)


class Change(BaseModel):
    text: str
    kind: str = "note"


def standing(changes: Iterable[Change]) -> list[str]:
    notes: dict[str, None] = {}
    for change in changes:
        if change.kind == "forget":
            notes.pop(change.text, None)
        else:
            notes[change.text] = None
    return list(notes)


class ChannelMemory(Memory):
    """In a message channel, where the panel shows it and people can add to it."""

    def __init__(self, caller: Caller, channel: str) -> None:
        self._caller, self._channel = caller, channel

    async def _notes(self) -> list[str]:
        changes: list[Change] = []
        before = None
        while True:
            page = await self._caller.studio_inbox(
                channel=self._channel, unread_only=False, limit=500, before=before
            )
            changes[:0] = map(Change.model_validate, page["messages"])
            if "hint" not in page:
                return standing(changes)
            before = page["messages"][0]["id"]

    async def _add(self, note: str) -> None:
        await self._caller.studio_message_send(channel=self._channel, kind="note", text=note)

    async def _remove(self, note: str, number: int) -> None:
        await self._caller.studio_message_send(channel=self._channel, kind="forget", text=note)


class GlobalMemory(Memory):
    """In the user's data folder, for all of their projects."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._path = user_data_path("playcrew", appauthor=False) / "memory.jsonl"

    async def _notes(self) -> list[str]:
        async def read() -> list[str]:
            return standing(read_lines(self._path, Change))

        return await self._caller.step("read the global memory", read)

    async def _add(self, note: str) -> None:
        await self._write(Change(text=note))

    async def _remove(self, note: str, number: int) -> None:
        await self._write(Change(text=note, kind="forget"))

    async def _write(self, change: Change) -> None:
        async def write() -> None:
            with FileLock(self._path.with_suffix(".lock")):
                append_line(self._path, change)

        await self._caller.step(f"change the global memory: {change.model_dump_json()}", write)


def shared_memory(caller: Caller, scope: str) -> Memory:
    match scope:
        case "project":
            return ChannelMemory(caller, "memory")
        case "global":
            return GlobalMemory(caller)
    hint = "use `project` or `global`; a member also has `agent` and `team`"
    raise PlaycrewError("invalid_arguments", f"there is no `{scope}` memory here", hint)
