"""The component's exports, which run the class `Bot` of the user's `bot.py`."""

import importlib
import io
import random
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import wit_world
from wit_world.imports import log, types
from wit_world.imports import random as host_random

from playcrew_bot import Policy
from playcrew_bot.values import to_atoms, to_plain

TICKS_PER_SECOND = 60
Bot: type[Policy] = importlib.import_module("bot").Bot
# componentize-py makes a new `WitWorld` for each call, so the bot is kept here.
bot: Policy


class Log(io.TextIOBase):
    line = ""

    def write(self, text: str) -> int:
        *lines, self.line = (self.line + text).split("\n")
        for line in lines:
            log.write(line)
        return len(text)


def refuse_clock() -> NoReturn:
    raise OSError("a bot has no clock; use the `time` that `decide` is given")


def refuse_files(event: str, _arguments: object) -> None:
    if event == "import":
        raise ImportError("a bot can import only at the top of a file")
    if event == "open" or event.startswith(("os.", "socket.", "subprocess.")):
        raise OSError("a bot has no files or network")


def enter_sandbox() -> None:
    """Whatever reaches for the system would trap, and say nothing of why or where."""
    sys.stdout = sys.stderr = Log()
    sys.addaudithook(refuse_files)
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, refuse_clock)


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        frames = [(it.f_code.co_filename, line) for it, line in traceback.walk_tb(error.__traceback__)]
        # The build mounts the bot's own folder as /0.
        own = [f" ({file[3:]}:{line})" for file, line in frames if file.startswith("/0/")]
        log.panicked(f"{type(error).__name__}: {error}{''.join(own[-1:])}")
        raise


class WitWorld(wit_world.WitWorld):
    def describe(self) -> wit_world.Description:
        with reporting_errors():
            options = [wit_world.Setting(name, "", to_atoms(it)) for name, it in Bot.OPTIONS.items()]
            return wit_world.Description("", (Bot.__doc__ or "").strip(), options)

    def start(self, who: wit_world.Persona, options: list[types.Atom]) -> None:
        global bot
        random.seed(host_random.next())
        enter_sandbox()
        with reporting_errors():
            bot = Bot(who, to_plain(options))

    def decide(self, tick: int) -> None:
        with reporting_errors():
            bot.decide(tick / TICKS_PER_SECOND)

    def finish(self) -> None:
        with reporting_errors():
            bot.finish()

    def save(self) -> bytes:
        """The host reuses only its built-in bots, so it calls neither this nor `restore`."""
        return b""

    def restore(self, image: bytes) -> None:
        pass
