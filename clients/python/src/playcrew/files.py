"""Files of one JSON value a line, and locks, which both survive a kill."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from .errors import PlaycrewError

Line = TypeVar("Line", bound=BaseModel)


def append_line(path: Path, value: BaseModel) -> None:
    """On disk on return. There is one writer at a time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.seek(0)
            whole, newline, last = file.read().rpartition(b"\n")
            if is_torn(last):
                file.truncate(len(whole + newline))
            else:
                file.write(b"\n")
        file.write(value.model_dump_json().encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def is_torn(last_line: bytes) -> bool:
    """A kill cuts a line anywhere, and an editor may drop only its newline."""
    try:
        json.loads(last_line)
    except ValueError:
        return True
    return False


def read_lines(path: Path, model: type[Line]) -> Iterator[Line]:
    lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n") if path.exists() else [b""]
    if is_torn(lines[-1]):
        lines.pop()
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield model.model_validate_json(line)
        except ValidationError as cause:
            why = f"{path}:{number}: {cause.errors()[0]['msg']}"
            raise PlaycrewError("invalid_file", why, "mend or remove that line") from None


@contextmanager
def claim(path: Path, what: str) -> Iterator[None]:
    try:
        # The host holds the lock for an instant when it looks whether a loop is driven.
        held = FileLock(path).acquire(timeout=0.2)
    except Timeout:
        raise PlaycrewError("conflict", f"{what} is being run already", "wait for that run to end") from None
    with held:
        yield
