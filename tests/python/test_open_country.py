"""A level with a vast stretch of ground is reviewed whole, and truly."""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

from conftest import PLAYCREW, playcrew

sys.path.append(str(Path(__file__).parents[1] / "benchmarks/review"))
import terrain  # noqa: E402


def review(game, threads):
    command = [PLAYCREW, "--project", str(game), "--json", "review"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "RAYON_NUM_THREADS": str(threads)})
    return json.loads(done.stdout)


def test_a_pit_and_a_hole_in_a_terrain_are_found_measured_and_mended(tmp_path):
    level, faults = terrain.generate(150, seed=2)
    (tmp_path / "level.glb").write_bytes(level)
    game = tmp_path / "game"
    playcrew(game, "init", "--from", str(tmp_path / "level.glb"))
    first, second = review(game, 1), review(game, 3)

    assert first["ground_reached"] > 0.9 and first["left"] == []
    found = {it["fingerprint"].split(":")[0]: it for it in first["findings"]}
    assert len(first["findings"]) == 2 and all(
        math.dist(found[it]["position"], faults[it]) < 6 for it in faults
    )
    assert "a hole of 2.5 by 2.5 m" in found["leak"]["summary"]
    ledge = float(re.search(r"is ([\d.]+) m high", found["softlock"]["summary"])[1])
    assert abs(ledge - terrain.PIT_DEPTH) < 1
    assert [it["summary"] for it in second["findings"]] == [it["summary"] for it in first["findings"]]
    assert (second["personas"], second["ground_reached"]) == (first["personas"], first["ground_reached"])

    fixed = playcrew(game, "fix", "leak")
    assert [it["mended"] for it in fixed["mends"]] == [True]
