"""The package as a new user gets it: a wheel, a clean environment and the manual."""

import os
import re
import subprocess
import sys
import tarfile
import textwrap
import venv
from pathlib import Path

import pytest

import playcrew
from conftest import PLAYCREW
from support import MANUAL_EXAMPLES, PACKAGE, answering


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with what the release script makes, and with the wheel installed in `clean`."""
    folder = tmp_path_factory.mktemp("release")
    release = [sys.executable, PACKAGE / "scripts/release.py", "--program", PLAYCREW, "--out", folder]
    subprocess.run(release, check=True)
    venv.create(folder / "clean")
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", folder / "clean/bin/python"]
    subprocess.run([*pip, "install", "--no-compile", *folder.glob("*.whl")], check=True)
    assert list(folder.glob("clean/lib/*/site-packages/playcrew/py.typed"))
    assert list(folder.glob("clean/lib/*/site-packages/*.dist-info/licenses/*third-party.txt"))
    return folder


def test_the_wheels_program_reviews_a_level_and_builds_a_bot(installed, tmp_path, monkeypatch):
    # The other tests have built the SDK's dependencies there.
    monkeypatch.setenv("CARGO_TARGET_DIR", str(Path(PLAYCREW).parents[1] / "tmp/guests"))

    def run(line):
        return subprocess.check_output(
            [installed / "clean/bin/playcrew", *line.split()], cwd=tmp_path, text=True
        )

    run("init")
    assert '"outcome": "clean"' in run("review --json")
    run("component new policy mine")
    run("component build")
    assert "1 of 1 runs completed" in run("playtest --policy mine")


def test_the_archive_has_the_program_and_the_manual(installed):
    with tarfile.open(*installed.glob("*.tar.gz")) as archive:
        modes = {it.name.partition("/")[2]: it.mode for it in archive}
    assert modes["playcrew"] & 0o100 and {"docs/bots.md", "LICENSE-MIT", "third-party.txt"} <= modes.keys()


def test_the_manuals_crew_verifies_a_fix_and_shows_in_the_panel(installed, served, tmp_path):
    python, unset = installed / "clean/bin/python", os.environ | {"PLAYCREW": ""}
    (tmp_path / "cinder").symlink_to(served.start().folder)
    (tmp_path / "crew.py").write_text(MANUAL_EXAMPLES[0])
    said = subprocess.check_output([python, "-I", "crew.py"], cwd=tmp_path, env=unset, text=True)
    assert said.startswith("done") and "F-1 verified" in said
    assert served.call("studio_feedback_list", status="verified")["feedback"][0]["verdict"]["by"] == "nimbus"
    activity = " ".join(re.sub("<[^>]*>", " ", served.request("/activity")[2]).split())
    assert re.search(r"Cirro [\w ]{1,20} Entity update: Rift", activity)


@pytest.mark.anyio
async def test_the_manuals_workflow_runs(game):
    async def ask_model(me):
        return 1.5

    names = {"playcrew": playcrew, "ask_model": ask_model}
    exec("async def example(studio):\n" + textwrap.indent(MANUAL_EXAMPLES[1], "    "), names)
    async with playcrew.connect(game, approve=answering(True, [])) as studio:
        await names["example"](studio)
        assert (await studio.entity_get(entity="Rift"))["vars"]["width"] == 1.5
