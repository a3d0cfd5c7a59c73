"""Putting a question to the human."""

from collections.abc import Awaitable, Callable

Approver = Callable[[str], Awaitable[bool]]


async def ask_at_terminal(question: str) -> bool:
    """Blocks the whole program on purpose, so that questions come one at a time."""
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
