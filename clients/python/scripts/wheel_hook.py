"""Puts the program into the wheel, when `release.py` builds it."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class ProgramHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if program := os.environ.get("PLAYCREW_WHEEL_PROGRAM"):
            # The program needs the C library that it was built on, which a plain `linux` tag does not say.
            platform = next(it for it in platform_tags() if not it.startswith("linux_"))
            build_data.update(pure_python=False, tag=f"py3-none-{platform}")
            build_data["shared_scripts"][program] = Path(program).name
