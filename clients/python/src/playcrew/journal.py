"""What a run has done, so that it can go on after a kill. Knows nothing of tools or loops."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from pydantic import BaseModel

from .files import append_line, read_lines


class Entry(BaseModel):
    """`result` is JSON text. `None` takes back an earlier entry."""

    key: str
    result: str | None


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._results = {it.key: it.result for it in read_lines(path, Entry)}
        self._times_seen: Counter[str] = Counter()
        self._refusals: dict[BaseException, str] = {}
        self._step = ContextVar("step", default="")
        # The host remembers request keys, so a new run must not make the same ones.
        if not self.get("run"):
            self.put("run", json.dumps(uuid.uuid4().hex))

    def next_key(self, *work: object) -> str:
        """Keys come from content and not from order, so tasks may interleave otherwise on resuming."""
        content = json.dumps([self.get("run"), self._step.get(), work], sort_keys=True)
        digest = hashlib.sha256(content.encode()).hexdigest()[:32]
        self._times_seen[digest] += 1
        return f"{digest}-{self._times_seen[digest]}"

    @contextmanager
    def inside(self, step_key: str) -> Iterator[None]:
        """A finished step's calls are not made again, so they must not be counted among those outside it."""
        token = self._step.set(step_key)
        try:
            yield
        finally:
            self._step.reset(token)

    def get(self, key: str) -> str | None:
        return self._results.get(key)

    def put(self, key: str, result: str | None) -> None:
        append_line(self._path, Entry(key=key, result=result))
        self._results[key] = result

    def note_refusal(self, error: BaseException, key: str) -> None:
        self._refusals[error] = key

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A refusal that the code handled is repeated on resuming. One that ended it is tried again."""
        try:
            yield
        except Exception as failure:
            self._take_back(failure)
            raise

    def _take_back(self, failure: BaseException) -> None:
        if key := self._refusals.pop(failure, None):
            self.put(key, None)
        parts = failure.exceptions if isinstance(failure, BaseExceptionGroup) else ()
        for cause in filter(None, (*parts, failure.__cause__ or failure.__context__)):
            self._take_back(cause)
