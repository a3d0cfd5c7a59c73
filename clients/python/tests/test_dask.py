"""Playtests on two workers that have the program, and not this package."""

import importlib.util
import io
import json
import re
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

from conftest import PLAYCREW
from conftest import playcrew as command_line
from playcrew import PlaycrewError
from playcrew.dask import audit, playtest, review
from playcrew.dask.packing import pack
from served import PATIENCE

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
WORKER_FLAGS = (
    "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --no-nanny --nthreads 1".split()
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, Client(cluster) as client:
        command = [sys.executable, "-I", "-m", "dask", "worker", cluster.scheduler_address, *WORKER_FLAGS]
        workers = [subprocess.Popen(command, cwd=tmp_path_factory.mktemp("worker")) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=PATIENCE)
            assert not any(client.run(importlib.util.find_spec, "playcrew").values())
            yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def untimed(game, files):
    def keep(fields):
        varying = ("created_at", "est_fps")
        return {key: it for key, it in fields.items() if key not in varying and not key.endswith("_ms")}

    text = re.sub(r"\bP-\d+", "P-N", (game / files["report"]).read_text())
    return json.loads(text, object_hook=keep), (game / files["heatmap"]).read_bytes()


def test_two_workers_give_the_report_of_one_machine(client, game):
    spread = playtest(client, game, runs=9, seed=5, agent="drizzle", reaction_time=0.5)
    alone = command_line(game, *"playtest --runs 9 --seed 5 --agent drizzle --reaction-time 0.5".split())
    assert spread.findings and untimed(game, spread.files) == untimed(game, alone["files"])
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(("search", "settings"), [(audit, {"seconds": 1000}), (review, {"seed": 2})])
def test_an_audit_and_a_review_give_the_findings_of_one_machine(client, game, search, settings):
    spread = search(client, game, **settings)
    flags = [f"--{name}={it}" for name, it in settings.items()]
    done = subprocess.run([PLAYCREW, search.__name__, "--json", *flags], cwd=game, capture_output=True)
    alone = json.loads(done.stdout)
    assert (spread.summary, spread.outcome, done.returncode) == (alone["summary"], "faults", 1)
    assert [it.summary for it in spread.findings] == [it["summary"] for it in alone["findings"]]


def test_a_cluster_that_starts_workers_only_for_waiting_tasks_plays(game):
    options = {"n_workers": 0, "processes": False, "protocol": "tcp", **LOOPBACK}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        with ThreadPoolExecutor() as threads:
            played = threads.submit(playtest, client, game, runs=2)
            while not cluster.scheduler.tasks and not played.done():
                time.sleep(0.05)
            cluster.scale(1)
            assert played.result().metrics["runs"] == 2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"policy": "goal_seker"}, "goal_seeker"),
        ({"speed": 3}, "--speed"),
        ({"worker_program": "absent"}, "worker_program"),
        ({"shards": 0}, "1 or more"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(client, game, options, said):
    with pytest.raises(PlaycrewError, match=said):
        playtest(client, game, runs=2, **options)
    assert not (game / "studio/playtests").exists()


def test_only_game_files_are_sent(game, tmp_path):
    def sent():
        return set(zipfile.ZipFile(io.BytesIO(pack(game))).namelist())

    before = sent()
    private = (
        ".git/a.bin .env keys.json id.pem art/.old.glb studio/a.png build/CACHEDIR.TAG build/a.wasm ../a.png"
    )
    for name in [*private.split(), "art/studio/Rock.GLB", "policies/mine.wasm"]:
        (game / name).parent.mkdir(parents=True, exist_ok=True)
        (game / name).write_text("content")
    (game / "outside.png").symlink_to(tmp_path / "a.png")
    (game / "hidden.png").symlink_to(game / ".env")
    assert sent() - before == {"art/studio/Rock.GLB", "policies/mine.wasm"}
    (game / "game.json").write_text('\ufeff{"mounts": {"kit": "../art"}}\r\n')
    with pytest.raises(PlaycrewError, match="mounts `kit`"):
        sent()
