"""Many processes on one project, and processes that die."""

import ctypes
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys

import anyio
import pytest

from conftest import PLAYCREW, call, connect, playcrew

CHANGES = 200
KINDS = [
    ("entity_create", "name"),
    ("studio_task_create", "title"),
    ("entity_create", "name"),
    ("studio_message_send", "text"),
]


def changes(worker):
    return [(KINDS[n % 4][0], {KINDS[n % 4][1]: f"{worker} {n}"}) for n in range(CHANGES)]


@pytest.mark.anyio
async def test_eight_processes_lose_nothing(starter):
    scene = starter / "scenes/main.sky.json"

    async def over_mcp(worker):
        async with connect(starter) as client:
            for tool, arguments in changes(worker):
                await call(client, tool, arguments)

    def by_call(worker):
        for tool, arguments in changes(worker):
            playcrew(starter, "call", tool, json.dumps(arguments))

    def as_an_editor():
        for n in range(CHANGES):
            # Without the lock it would overwrite edits made since it read the file.
            with open(starter / ".playcrew/lock") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                document = json.loads(scene.read_text())
                document["entities"].append({"id": 10_000 * (n + 1), "name": f"7 {n}"})
                scene.write_text(json.dumps(document, indent=4))

    async with anyio.create_task_group() as tasks:
        for worker in range(4):
            tasks.start_soon(over_mcp, worker)
        for worker in range(4, 7):
            tasks.start_soon(anyio.to_thread.run_sync, by_call, worker)
        tasks.start_soon(anyio.to_thread.run_sync, as_an_editor)

    lists = {
        "name": json.loads(scene.read_text())["entities"][5:],
        "title": json.loads((starter / "studio/board.json").read_text())["tasks"],
        "text": [json.loads(line) for line in (starter / "studio/messages.jsonl").read_text().splitlines()],
    }
    made = sorted(record[key] for key, records in lists.items() for record in records)
    assert made == sorted(f"{worker} {n}" for worker in range(8) for n in range(CHANGES))
    assert all(len({record["id"] for record in records}) == len(records) for records in lists.values())


def kill_after_writes(command, project, count):
    """Steps our own child through its system calls, and kills it at the `count`th change to the project."""
    trace_me, to_next_call, set_options, follow_threads, all_threads = 0, 24, 0x4200, 8, 0x40000000
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4

    def listing():
        return {path: (path.stat().st_ino, path.stat().st_size) for path in project.rglob("*")}

    seen = listing()
    child = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: ptrace(trace_me, 0, 0, 0),
        start_new_session=True,
    )
    os.waitpid(child.pid, 0)
    assert ptrace(set_options, child.pid, 0, follow_threads) == 0
    ptrace(to_next_call, child.pid, 0, 0)
    while True:
        thread, status = os.waitpid(-child.pid, all_threads)
        if not os.WIFSTOPPED(status):
            if thread == child.pid:
                child.returncode = os.waitstatus_to_exitcode(status)
                return child.returncode
            continue
        try:
            now = listing()
        except FileNotFoundError:
            now = seen
        count, seen = count - (now != seen), now
        if count == 0:
            os.kill(child.pid, signal.SIGKILL)
        ptrace(to_next_call, thread, 0, 0)


def test_a_decision_killed_at_any_write_is_whole_or_absent(starter):
    assert sys.platform == "linux", "this test needs Linux's ptrace"
    playcrew(starter, "call", "studio_feedback_submit", '{"category": "bug", "summary": "A hole"}')
    ruling = {
        "feedback": "F-1",
        "verdict": "act",
        "rationale": "Yes.",
        "tasks": [{"title": "A"}, {"title": "B"}],
    }
    outcomes = []
    for count in range(1, 200):
        copy = shutil.copytree(starter, starter.parent / str(count))
        command = [PLAYCREW, "call", "--project", copy, "studio_decide", json.dumps(ruling)]
        code = kill_after_writes(command, copy, count)
        if code == 0:
            break
        assert code == -signal.SIGKILL
        studio = playcrew(copy, "call", "studio_overview")
        outcomes.append(
            (studio["feedback"]["accepted"], len(studio["recent_decisions"]), studio["board"]["todo"])
        )
        playcrew(copy, "call", "studio_task_create", '{"title": "Nobody is blocked"}')
    assert code == 0 and len(outcomes) > 10
    assert set(outcomes) == {(0, 0, 0), (1, 1, 2)} and outcomes == sorted(outcomes)
