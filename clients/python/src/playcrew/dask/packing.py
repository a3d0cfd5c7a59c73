"""Picks the files that a worker needs, and no others."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from ..errors import PlaycrewError

# A list of what to send, since no list of what to leave out would know every name for a key.
SETTINGS = ("game.json", "input.json")
RECORDS = (".sky.json", ".prefab.json", ".mat.json", ".agent.json", ".meta")
CODE = (".wander", ".wasm")
MODELS = (".glb", ".gltf", ".bin", ".obj", ".mtl", ".ply", ".stl")
PICTURES = (".png", ".jpg", ".jpeg", ".hdr", ".r16", ".raw")


class Game(BaseModel):
    mounts: dict[str, str] = {}


def game_files(project: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(project):
        here = Path(parent)
        # Cargo and other tools mark their build folders with this file.
        if here == project / "studio" or "CACHEDIR.TAG" in names:
            folders.clear()
            continue
        folders[:] = [it for it in folders if not it.startswith(".")]
        for name in names:
            is_of_game = name in SETTINGS or name.lower().endswith(RECORDS + CODE + MODELS + PICTURES)
            if is_of_game and not name.startswith(".") and is_shown_file(project, here / name):
                yield here / name


def is_shown_file(project: Path, path: Path) -> bool:
    """False for a link that leads out of the project, or to something hidden in it."""
    real = path.resolve()
    is_inside = real.is_file() and real.is_relative_to(project)
    return is_inside and not any(part.startswith(".") for part in real.relative_to(project).parts)


def check_mounts(project: Path) -> None:
    """Without a mount's files, a worker would play another level than this one."""
    settings = project / "game.json"
    try:
        mounts = Game.model_validate(json.loads(settings.read_bytes())).mounts if settings.exists() else {}
    except ValueError as cause:
        raise PlaycrewError("invalid_file", f"{settings}: {cause}", "mend the file") from None
    for name, folder in mounts.items():
        if not (project / folder).resolve().is_relative_to(project):
            why = f"game.json mounts `{name}` from outside the project, and workers get only the project"
            raise PlaycrewError(
                "invalid_arguments", why, f"copy that folder to {name}/, and remove the mount"
            )


def pack(project: Path) -> bytes:
    check_mounts(project)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in game_files(project):
            archive.write(path, path.relative_to(project))
    return packed.getvalue()
