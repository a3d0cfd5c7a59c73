"""The one kind of error, whether the host or this package refuses."""

from collections.abc import Mapping
from typing import Any, Self


class PlaycrewError(Exception):
    """`code` is one of the host's, such as `not_found`. `details` is all that it sent."""

    def __init__(
        self, code: str, message: str, hint: str = "", details: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(code, message, hint, details)
        self.code, self.message, self.hint, self.details = code, message, hint, details or {}

    @classmethod
    def from_host(cls, data: Mapping[str, Any], text: str = "") -> Self:
        return cls(str(data.get("error", "failed")), data.get("message", text), data.get("hint", ""), data)

    @property
    def is_interruption(self) -> bool:
        """The call got no answer, so it may or may not have been carried out."""
        return self.code in ("io_error", "cancelled")

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}" + (f"\nhint: {self.hint}" if self.hint else "")
