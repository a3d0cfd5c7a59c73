"""A level with a vast stretch of ground is reviewed whole, and truly."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import PLAYCREW, playcrew

sys.path.append(str(Path(__file__).parents[1] / "benchmarks/review"))
import terrain  # noqa: E402


def run(game, *arguments, threads=2):
    command = [PLAYCREW, "--project", str(game), "--json", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "RAYON_NUM_THREADS": str(threads)})
    return json.loads(done.stdout)


def judgement(review):
    findings = [(it["summary"], it["position"]) for it in review["findings"]]
    return findings, review["personas"], review["ground_reached"], review["left"]


def memo(game):
    (path,) = (game / ".playcrew/memo").iterdir()
    return json.loads(path.read_text())[1]


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terrain")
    level, faults = terrain.generate(150, seed=2)
    (folder / "level.glb").write_bytes(level)
    playcrew(folder / "game", "init", "--from", str(folder / "level.glb"))
    return folder / "game", faults, run(folder / "game", "review", threads=1)


def copy(game, to, has_memo):
    return shutil.copytree(game, to, ignore=None if has_memo else shutil.ignore_patterns("memo"))


def test_shards_do_the_sweeping_and_merge_into_the_review_of_one_machine(reviewed, tmp_path):
    game, _, first = reviewed
    shards, known = [tmp_path / "1", tmp_path / "2"], {}
    for shard in shards:
        machine = copy(game, tmp_path / f"machine {shard.name}", False)
        said = run(machine, "review", "--shard", f"{shard.name}/2", "--out", shard, threads=3)
        assert "blocks swept" in said["summary"]
        assert "Not known until the shards are merged." in (shard / "report.html").read_text()
        known |= json.loads((shard / "shard.json").read_text())["memo"]
    assert judgement(run(copy(game, tmp_path / "merging", False), "merge", *shards)) == judgement(first)
    sweeps = {key for key, it in memo(game).items() if isinstance(it, dict) and "reached" in it}
    assert len(sweeps) > 20 and sweeps <= known.keys()


def test_after_an_edit_most_is_remembered_and_a_new_fault_is_found(reviewed, tmp_path):
    game, faults, first = reviewed
    warm = copy(game, tmp_path / "warm", True)
    scene = json.loads((warm / "scenes/main.sky.json").read_text())
    rock = next(it for it in scene["entities"] if it["name"].startswith("Rock"))
    # The rock now stops the hole up.
    rock["components"]["transform"] = {"position": faults["leak"], "scale": [3, 0.3, 3]}
    (warm / "scenes/main.sky.json").write_text(json.dumps(scene))
    cold = copy(warm, tmp_path / "cold", False)
    again = run(warm, "review")
    assert judgement(again) == judgement(run(cold, "review"))
    assert [it["fingerprint"].split(":")[0] for it in again["findings"]] == ["softlock"]
    assert 0.8 < len(memo(warm).keys() & memo(game).keys()) / len(memo(game)) < 1
    shutil.copy(game / "scenes/main.sky.json", warm / "scenes")
    assert judgement(run(warm, "review")) == judgement(first)


def test_a_pit_and_a_hole_in_a_terrain_are_found_measured_and_mended(reviewed, tmp_path):
    game, faults, first = reviewed
    assert first["ground_reached"] > 0.9 and first["left"] == []
    found = {it["fingerprint"].split(":")[0]: it for it in first["findings"]}
    assert len(first["findings"]) == 2 and all(
        math.dist(found[it]["position"], faults[it]) < 6 for it in faults
    )
    assert "a hole of 2.5 by 2.5 m" in found["leak"]["summary"]
    ledge = float(re.search(r"is ([\d.]+) m high", found["softlock"]["summary"])[1])
    assert abs(ledge - terrain.PIT_DEPTH) < 1

    fixed = playcrew(copy(game, tmp_path / "game", True), "fix", "leak")
    assert [it["mended"] for it in fixed["mends"]] == [True]
