"""What runs on a worker, with only the standard library and the `playcrew` program."""

import io
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


def shard_player(arguments: list[str], program: str | None) -> Callable[[bytes, str], bytes | dict[str, Any]]:
    """Dask sends a closure by value, so a worker needs no copy of this package."""

    def play_shard(game: bytes, shard: str) -> bytes | dict[str, Any]:
        """The shard's folder as a zip, or an error in the host's form."""
        name = program or os.environ.get("PLAYCREW") or "playcrew"
        if not (found := shutil.which(name)):
            hint = "put it on each worker's path, or name it with `worker_program=` or PLAYCREW there"
            return {"error": "not_found", "message": f"a worker has no program `{name}`", "hint": hint}
        with tempfile.TemporaryDirectory() as scratch:
            project, out = Path(scratch, "game"), Path(scratch, "shard")
            project.mkdir()
            zipfile.ZipFile(io.BytesIO(game)).extractall(project)
            flags = ["--json", f"--project={project}", f"--shard={shard}", f"--out={out}"]
            done = subprocess.run([found, *arguments, *flags], stdin=subprocess.DEVNULL, capture_output=True)
            # A faulty bot makes the exit code 1, and still leaves a shard.
            if out.exists():
                return Path(shutil.make_archive(str(out), "zip", out)).read_bytes()
            said = done.stderr.decode(errors="replace")
            return dict(json.loads(done.stdout)) if done.stdout else {"message": f"shard {shard}: {said}"}

    return play_shard
