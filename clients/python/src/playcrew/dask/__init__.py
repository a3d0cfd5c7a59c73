"""Spreads a playtest, an audit or a review over a Dask cluster. Needs the extra: `playcrew[dask]`."""

import io
import itertools
import json
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from ..errors import PlaycrewError
from ..program import AnyPath, find_program, find_project
from ..records import Playtest, Search
from .packing import pack
from .worker import shard_player

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["AuditSettings", "ReviewSettings", "Settings", "audit", "playtest", "review"]


class Settings(TypedDict, total=False):
    """The flags of `playcrew playtest`."""

    scene: str
    policy: str
    seconds: float
    seed: int
    persona: str
    reaction_time: float
    skill: float
    curiosity: float
    patience: float
    agent: str
    player: str
    goal_radius: float
    options: Mapping[str, Any]
    label: str


class ReviewSettings(TypedDict, total=False):
    """The flags of `playcrew review`."""

    scene: str
    seed: int
    player: str
    label: str


class AuditSettings(ReviewSettings, total=False):
    """The flags of `playcrew audit`."""

    seconds: float
    policy: str


def playtest(
    client: "Client",
    project: AnyPath = ".",
    *,
    runs: int,
    shards: int | None = None,
    screenshots: bool = True,
    program: AnyPath | None = None,
    worker_program: str | None = None,
    **settings: Unpack[Settings],
) -> Playtest:
    """Plays on the workers, one shard each by default, and stores the merged report in the project.

    It blocks. From async code, call it through `asyncio.to_thread`.
    """
    count = min(runs, count_shards(client, shards))
    arguments = ["playtest", *flags({**settings, "runs": runs})]
    merged = spread(client, project, arguments, max(1, count), (program, worker_program), screenshots)
    return Playtest.model_validate(merged)


def audit(
    client: "Client",
    project: AnyPath = ".",
    *,
    shards: int | None = None,
    screenshots: bool = True,
    program: AnyPath | None = None,
    worker_program: str | None = None,
    **settings: Unpack[AuditSettings],
) -> Search:
    """As `playtest`, for an audit. The workers share the level's vast ground, and this machine judges."""
    count, programs = count_shards(client, shards), (program, worker_program)
    merged = spread(client, project, ["audit", *flags(settings)], count, programs, screenshots)
    return Search.model_validate(merged)


def review(
    client: "Client",
    project: AnyPath = ".",
    *,
    shards: int | None = None,
    program: AnyPath | None = None,
    worker_program: str | None = None,
    **settings: Unpack[ReviewSettings],
) -> Search:
    """As `audit`, for a review."""
    count, programs = count_shards(client, shards), (program, worker_program)
    return Search.model_validate(spread(client, project, ["review", *flags(settings)], count, programs, True))


def count_shards(client: "Client", shards: int | None) -> int:
    if shards is not None and shards < 1:
        raise PlaycrewError("invalid_arguments", f"`shards` is {shards}", "give 1 or more, or leave it out")
    return shards or max(1, len(client.nthreads()))


def spread(
    client: "Client",
    project: AnyPath,
    arguments: list[str],
    count: int,
    programs: tuple[AnyPath | None, str | None],
    screenshots: bool,
) -> dict[str, Any]:
    """Runs a command in shards. `programs` are this machine's and the workers'."""
    found, folder = find_program(programs[0]), find_project(project)
    workers, play_shard = list(client.nthreads()), shard_player(arguments, programs[1])
    # A cluster that grows on demand may have no worker yet, and `scatter` needs one.
    packed = pack(folder)
    game = client.scatter(packed, hash=False) if workers else client.submit(bytes, packed, pure=False)
    names = [f"{number}/{count}" for number in range(1, count + 1)]
    # Left to itself, Dask puts every shard on the worker that was sent the game.
    turns = itertools.cycle(workers or [None])
    started = [
        client.submit(
            play_shard, game, name, pure=False, workers=next(turns), allow_other_workers=bool(workers)
        )
        for name in names
    ]
    played = client.gather(started)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, f"shard-{number}") for number in range(1, count + 1)]
        for shard, place in zip(played, folders, strict=True):
            if not isinstance(shard, bytes):
                raise PlaycrewError.from_host(shard)
            zipfile.ZipFile(io.BytesIO(shard)).extractall(place)
        return merge(found, folder, folders, screenshots)


def flags(settings: Mapping[str, object]) -> list[str]:
    texts = {name: it if isinstance(it, str) else json.dumps(it) for name, it in settings.items()}
    return [f"--{name.replace('_', '-')}={text}" for name, text in texts.items()]


def merge(program: str, project: Path, shards: list[Path], screenshots: bool) -> dict[str, Any]:
    own = ["--json", f"--project={project}", *([] if screenshots else ["--no-screenshots"])]
    done = subprocess.run([program, "merge", *own, *shards], stdin=subprocess.DEVNULL, capture_output=True)
    said: dict[str, Any] = json.loads(done.stdout or "{}")
    if "id" not in said:
        raise PlaycrewError.from_host(said, done.stderr.decode(errors="replace"))
    return said
