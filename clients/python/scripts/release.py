"""Builds the program, and packs it for this system as a wheel and as an archive."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parents[1]
LICENCES = ["LICENSE-MIT", "LICENSE-APACHE", "host/tools/notices/third-party.txt"]


def build_program() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bin", "playcrew"]
    command += ["--message-format", "json-render-diagnostics"]
    printed = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return Path(next(filter(None, (json.loads(it).get("executable") for it in printed.splitlines()))))


def build_wheel(program: Path, out: Path, scratch: Path) -> None:
    # A wheel takes the licences that lie beside its manifest.
    source = shutil.copytree(PACKAGE, scratch / "wheel", ignore=shutil.ignore_patterns("__pycache__"))
    for name in LICENCES:
        shutil.copy(ROOT / name, source / f"LICENSE-{Path(name).name.removeprefix('LICENSE-')}")
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", str(out), str(source)]
    subprocess.run(command, env=os.environ | {"PLAYCREW_WHEEL_PROGRAM": str(program)}, check=True)


def build_archive(program: Path, out: Path, scratch: Path) -> None:
    version = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]["version"]
    name = f"playcrew-{version}-{platform.system()}-{platform.machine()}".lower()
    shutil.copytree(ROOT / "docs", scratch / name / "docs")
    for file in [program, *(ROOT / it for it in ["README.md", "CHANGELOG.md", *LICENCES])]:
        shutil.copy(file, scratch / name)
    shutil.make_archive(str(out / name), "zip" if os.name == "nt" else "gztar", scratch, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target/dist")
    parser.add_argument("--program", type=Path, help="one that is built already")
    given = parser.parse_args()
    program, out = (given.program or build_program()).resolve(), given.out.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        build_wheel(program, out, Path(scratch))
        build_archive(program, out, Path(scratch))
    print(*sorted(out.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
