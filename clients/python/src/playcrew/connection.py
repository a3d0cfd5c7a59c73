"""One `playcrew mcp` process. The only module that speaks MCP."""

import base64
import json
import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, TextIO, cast

from mcp import Client, MCPError, StdioServerParameters, stdio_client, types

from .approval import Approver
from .errors import PlaycrewError
from .files import append_line
from .records import Tool
from .reply import Reply
from .trace import TracedCall

CLIENT = types.Implementation(name="python", version="1")


@dataclass(frozen=True)
class Host:
    """What all connections to one project have in common."""

    program: str
    project: Path
    flags: tuple[str, ...]
    approve: Approver | None
    trace: Path | None

    @property
    def private_folder(self) -> Path:
        return self.project / ".playcrew"

    @asynccontextmanager
    async def open(self, member: str | None = None) -> AsyncIterator["Connection"]:
        """The host holds a member's connection to that member's rights."""
        arguments = ["mcp", "--tools=all", f"--project={self.project}", *self.flags]
        arguments += [f"--as={member}"] if member else []
        server = StdioServerParameters(command=self.program, args=arguments, env=dict(os.environ))
        failure: Exception | None = None
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as complaints:
            transport = stdio_client(server, cast(TextIO, complaints))
            elicit = self._elicit if self.approve else None
            try:
                async with Client(transport, client_info=CLIENT, elicitation_callback=elicit) as client:
                    try:
                        yield Connection(self, member, client, complaints)
                    except Exception as error:
                        # Raised from here, it would reach the caller inside the client's exception groups.
                        failure = error
            except* MCPError as group:
                failure = failure or ended(complaints, first_cause(group))
        if failure:
            raise failure

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        if self.approve and await self.approve(params.message):
            return types.ElicitResult(action="accept", content={})
        return types.ElicitResult(action="decline")


def first_cause(error: Exception) -> Exception:
    return first_cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


def ended(complaints: IO[str], cause: Exception) -> PlaycrewError:
    complaints.seek(0)
    return PlaycrewError("io_error", f"`playcrew mcp` ended: {complaints.read().strip() or cause}")


@dataclass(frozen=True)
class Connection:
    host: Host
    member: str | None
    client: Client
    complaints: IO[str]

    async def send(self, tool: str, arguments: dict[str, Any]) -> Reply:
        """A refusal is a reply. Only a lost connection or a failing approver raises."""
        at, start = datetime.now(UTC), time.monotonic()
        try:
            reply = read_result(await self.client.call_tool(tool, arguments))
        except ExceptionGroup as group:
            # The client calls the approver in a task group.
            raise first_cause(group) from None
        except MCPError as error:
            if not isinstance(error.data, dict):
                raise ended(self.complaints, error) from None
            reply = Reply(text=error.message, data=error.data, is_error=True)
        if self.host.trace:
            seconds = round(time.monotonic() - start, 3)
            call = TracedCall(
                at=at, seconds=seconds, member=self.member, tool=tool, arguments=arguments, reply=reply
            )
            append_line(self.host.trace, call)
        return reply

    async def tools(self) -> list[Tool]:
        listed = (await self.client.list_tools()).tools
        return [
            Tool(name=it.name, description=it.description or "", input_schema=it.input_schema)
            for it in listed
        ]


def read_result(result: types.CallToolResult) -> Reply:
    text = "\n".join(it.text for it in result.content if isinstance(it, types.TextContent))
    png = next(
        (base64.b64decode(it.data) for it in result.content if isinstance(it, types.ImageContent)), None
    )
    data, last_line = result.structured_content, text.rpartition("\n")[2]
    # Beside a picture, the host sends the data only as the text's last line.
    if data is None and png and last_line.startswith("{"):
        data = json.loads(last_line)
    return Reply(text=text, data=data or {}, png=png, is_error=result.is_error)
