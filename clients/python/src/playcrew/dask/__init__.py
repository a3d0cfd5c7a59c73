"""Spreads a playtest's shards over a Dask cluster. Needs the extra: `playcrew[dask]`."""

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
from ..records import Playtest
from .packing import pack
from .worker import shard_player

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Settings", "playtest"]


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
    found, folder = find_program(program), find_project(project)
    if shards is not None and shards < 1:
        raise PlaycrewError("invalid_arguments", f"`shards` is {shards}", "give 1 or more, or leave it out")
    workers = list(client.nthreads())
    count = max(1, min(runs, shards or len(workers)))
    play_shard = shard_player([flag(*it) for it in {**settings, "runs": runs}.items()], worker_program)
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


def flag(name: str, value: object) -> str:
    return f"--{name.replace('_', '-')}={value if isinstance(value, str) else json.dumps(value)}"


def merge(program: str, project: Path, shards: list[Path], screenshots: bool) -> Playtest:
    flags = ["--json", f"--project={project}", *([] if screenshots else ["--no-screenshots"])]
    done = subprocess.run([program, "merge", *flags, *shards], stdin=subprocess.DEVNULL, capture_output=True)
    said = json.loads(done.stdout or "{}")
    if "id" not in said:
        raise PlaycrewError.from_host(said, done.stderr.decode(errors="replace"))
    return Playtest.model_validate(said)
