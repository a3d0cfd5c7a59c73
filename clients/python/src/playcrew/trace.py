"""A file of every call that reached the host."""

from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from .errors import PlaycrewError
from .files import read_lines
from .program import AnyPath
from .reply import Reply


class TracedCall(BaseModel):
    """`member` is `None` for the human."""

    at: datetime
    seconds: float
    member: str | None
    tool: str
    arguments: dict[str, Any]
    reply: Reply


def read_trace(path: AnyPath) -> list[TracedCall]:
    """In the order in which the calls ended."""
    if not Path(path).is_file():
        raise PlaycrewError("not_found", f"there is no trace {path}", "write one with `connect(trace=...)`")
    return list(read_lines(Path(path), TracedCall))
