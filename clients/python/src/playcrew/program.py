"""Finds the `playcrew` program and the project."""

import os
import shutil
import sysconfig
from pathlib import Path

from .errors import PlaycrewError

AnyPath = str | os.PathLike[str]


def find_program(given: AnyPath | None) -> str:
    name = os.fspath(given or os.environ.get("PLAYCREW") or "playcrew")
    # The wheel puts the program in the environment's folder of scripts, which may not be on the path.
    if found := shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name):
        return os.path.abspath(found)
    hint = "put it on the path, or name it with `program=` or the variable PLAYCREW"
    raise PlaycrewError("not_found", f"there is no program `{name}`", hint)


def find_project(given: AnyPath) -> Path:
    folder = Path(given).resolve()
    if not folder.is_dir():
        raise PlaycrewError(
            "not_found", f"there is no folder {folder}", "make a project with `playcrew init`"
        )
    return folder
