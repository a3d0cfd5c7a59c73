"""The package as a new user gets it: a wheel, a clean environment and the manual."""

import re
import subprocess
import sys
import textwrap
import venv

import pytest

import playcrew
from support import MANUAL_EXAMPLES, PACKAGE, answering


def test_the_manuals_crew_verifies_a_fix_and_shows_in_the_panel(served, tmp_path):
    pip, python = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "clean/bin/python"
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, PACKAGE], check=True)
    venv.create(tmp_path / "clean")
    subprocess.run([*pip, "--python", python, "install", "--no-compile", *tmp_path.glob("*.whl")], check=True)
    assert list(tmp_path.glob("clean/lib/*/site-packages/playcrew/py.typed"))

    (tmp_path / "cinder").symlink_to(served.start().folder)
    (tmp_path / "crew.py").write_text(MANUAL_EXAMPLES[0])
    said = subprocess.check_output([python, "-I", "crew.py"], cwd=tmp_path, text=True)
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
