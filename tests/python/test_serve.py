"""The server: who is let in, what it serves, and the clients that share it."""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import playwright
import pytest
from mcp import Client
from mcp.types import Implementation

from conftest import call, connect, playcrew

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
# These call the suite's own test tools, which a real server does not have.
NEED_FIXTURES = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}
ROUTES = [
    *((it, None) for it in ["/", "/events", "/chat.png", "/viewport.png", "/files/a.png", "/none"]),
    *((it, {"title": "Planted"}) for it in ["/mcp", "/api/call", "/api/tools/studio_task_create"]),
]


def asked(studio):
    return int(re.search(r'id="ask-(\d+)', studio.wait_for("/", 'id="ask-'))[1])


def test_it_needs_its_token_its_host_and_its_origin(studio):
    studio.start()
    for path, body in ROUTES:
        for wrong in [None, "Bearer ", f"Bearer {studio.token[:-1]}"]:
            assert studio.request(path + "?token=", body, Authorization=wrong)[0] == 401, path
        for origin in ["http://game.example", "null", f"http://127.0.0.1:{studio.port ^ 1}"]:
            assert studio.request(path, body, Origin=origin)[0] == 403, path
        for host in [f"game.example:{studio.port}", f"127.0.0.1.game.example:{studio.port}", "localhost"]:
            assert studio.request(path, body, Host=host)[0] == 403, path
    assert studio.call("studio_task_list")["tasks"] == []
    assert studio.request(*ROUTES[-1], Origin=studio.origin)[0] == 200
    cookie = {"Cookie": f"playcrew-{studio.port}={studio.token}", "Accept": "text/html"}
    status, headers, page = studio.request("/", Authorization=None, **cookie)
    assert status == 401 and "Max-Age=0" in headers["set-cookie"] and "Overview" not in page

    # A socket that is bound to every address would have this one too.
    socket.create_server(("127.0.0.2", studio.port)).close()
    notice = studio.folder / ".playcrew/serve.json"
    assert notice.stat().st_mode & 0o077 == 0
    assert "served already" in studio.command("serve").communicate()[1]
    old = studio.token
    studio.process.send_signal(signal.SIGINT)
    assert studio.process.wait() == 0 and not notice.exists()
    assert studio.start("--new-token").request("/", Authorization=f"Bearer {old}")[0] == 401
    old = studio.token
    studio.stop()
    with socket.create_server(("127.0.0.1", studio.port)):
        assert studio.start().token != old


def test_only_the_projects_pictures_and_reports_are_served(studio, tmp_path):
    (tmp_path / "outside.png").write_text("secret")
    (studio.folder / "link.png").symlink_to(tmp_path / "outside.png")
    (studio.folder / "up").symlink_to(tmp_path)
    (studio.folder / "page.html").write_text("secret")
    studio.call("playtest_run", seconds=1)
    studio.start()
    (studio.folder / ".playcrew/a.png").write_text("secret")
    outside = ["../outside.png", "..%2Foutside.png", "%2E%2E%5Coutside.png", f"{tmp_path}/outside.png"]
    for path in [*outside, "link.png", "up/outside.png", "page.html", ".playcrew/a.png", "game.json"]:
        status, _, body = studio.request(f"/files/{path}")
        assert status >= 400 and "secret" not in body, path
    assert studio.request("/files/studio/playtests/P-1/heatmap.png")[1]["content-type"] == "image/png"
    policy = studio.request("/files/studio/playtests/P-1/report.html")[1]["content-security-policy"]
    assert policy.startswith("sandbox allow-scripts;")
    signed = re.search(r'src="(/files/[^"]*report.html[^"]*)', studio.request("/playtest?id=P-1")[2])[1]
    addresses = [signed, signed.replace(".html", ".json"), "/?" + signed.partition("?")[2]]
    assert [studio.request(it, Authorization=None)[0] for it in addresses] == [200, 401, 401]


def test_a_long_playtest_blocks_nothing_and_can_be_cancelled(studio):
    studio.start()
    studio.request("/api/jobs/playtest_run", {"policy": "random", "runs": 10_000, "seconds": 600})
    job = int(re.search(r'id="job-(\d+)', studio.wait_for("/playtests", "/10000"))[1])
    camera = "x=0&y=0&z=0&yaw=0&pitch=40&distance=30&depth=30&width=64&height=64"
    assert studio.request("/scene")[0] == studio.request(f"/viewport.png?{camera}")[0] == 200
    assert studio.request("/api/tools/studio_task_create", {"title": "Meanwhile"})[0] == 200
    assert studio.call("playtest_run", "--attach", runs=4, seconds=1)["id"] == "P-1"
    assert "/10000" in studio.request("/")[2]
    studio.act("cancel", id=job)
    studio.wait_for("/playtests", 'id="job-', is_there=False)
    assert os.listdir(studio.folder / "studio/playtests") == ["P-1"]


def test_an_attached_call_shares_the_scene_and_asks_the_panel(studio, tmp_path):
    assert "playcrew serve" in studio.command("call", "studio_overview", "--attach").communicate()[1]
    studio.call("studio_agent_define", "--auto", id="cirro", autonomy="ask")
    studio.start("--socket", str(tmp_path / "door"))
    studio.call("studio_presence", "--auto", "--as", "ci/cirro", status="working", activity="Raking")
    assert "Raking" in studio.request("/roster")[2]
    (tmp_path / "elsewhere").mkdir()
    playcrew(tmp_path / "elsewhere", "call", "scene_new", '{"name": "Cellar"}', "--socket", tmp_path / "door")
    assert "cellar" in studio.request("/scene")[2].lower()
    studio.call("viewport_capture", "--attach", "-o", tmp_path / "shot.png", width=32, height=32)
    assert (tmp_path / "shot.png").read_bytes().startswith(b"\x89PNG")

    def create(name):
        return studio.command(
            "call", "entity_create", json.dumps({"name": name}), "--attach", "--as", "cirro"
        )

    for name, allow in [("Barrel", True), ("Bomb", False)]:
        caller = create(name)
        studio.act("answer", id=asked(studio), allow=allow)
        assert ("declined" in caller.communicate()[1], caller.returncode) == (not allow, int(not allow))
    caller = create("Ghost")
    left = asked(studio)
    caller.kill()
    studio.wait_for("/", 'id="ask-', is_there=False)
    assert studio.request("/api/panel", {"do": "answer", "id": left, "allow": True})[0] == 404
    assert re.findall("Barrel|Bomb|Ghost", str(studio.call("scene_query", "--attach"))) == ["Barrel"]

    studio.stop()
    assert "no server" in studio.command("call", "studio_overview", "--attach").communicate()[1]
    assert studio.call("entity_get", "--auto", entity="Rift")


@pytest.mark.anyio
async def test_mcp_clients_share_the_server(studio, era):
    studio.start()
    address = f"{studio.origin}/mcp?token={studio.token}"
    async with (
        Client(address, client_info=Implementation(name="web/cirro", version="1"), mode=era) as direct,
        connect(studio.folder, era, "--attach", "--as", "stratus") as attached,
    ):
        await call(direct, "studio_presence", {"status": "working", "activity": "Measuring"})
        assert "Measuring" in str(await call(attached, "studio_agent_list"))
        await call(attached, "entity_update", {"entity": "Rift", "vars": {"width": 2}})
        assert (await attached.call_tool("studio_task_create", {"title": "A", "as": "cirro"})).is_error
        steps = []

        async def note(done, *_):
            steps.append(done)

        played = await attached.call_tool("playtest_run", {"runs": 3, "seconds": 1}, progress_callback=note)
        assert steps[-1] == 3 and played.content[1].type == "image"
    assert studio.call("history", action="list")["entries"][0]["actor"] == "mcp:tester/stratus"


@pytest.mark.anyio
async def test_a_client_stays_on_its_scene_whatever_becomes_of_the_server(studio):
    def create(name):
        return call(client, "entity_create", {"name": name})

    studio.call("scene_new", name="Cellar")
    studio.start()
    async with connect(studio.folder, "auto", "--auto") as client:
        await call(client, "scene_load", {"path": "scenes/cellar.sky.json"})
        studio.stop()
        await create("Keg 1")
        studio.start()
        await create("Keg 2")
        studio.call("entity_create", "--attach", name="Keg 3")
        studio.stop()
        studio.start("--scene", "scenes/main.sky.json")
        await create("Keg 4")
        await call(client, "scene_load", {"path": "scenes/main.sky.json"})
        await create("Torch")
    cellar, main = ((studio.folder / f"scenes/{it}.sky.json").read_text() for it in ["cellar", "main"])
    assert (cellar.count("Keg"), "Keg" in main, "Torch" in main) == (4, False, True)


def test_undo_takes_only_the_edit_that_was_seen(studio):
    for width in [1, 2]:
        studio.call("entity_update", entity="Rift", vars={"width": width})
    assert "conflict" in studio.start().request("/api/tools/history", {"action": "undo", "serial": 1})[2]
    assert studio.call("entity_get", entity="Rift")["vars"]["width"] == 2


def test_a_loop_is_stopped_and_a_missing_key_is_shown(studio):
    stage = {"id": "fix", "assignees": ["cirro"], "instruction": "Fix it.", "gate": {"approval": "human"}}
    studio.call("studio_loop_define", name="gated", stages=[stage])
    studio.start().act("run_loop", name="gated", provider="anthropic")
    studio.wait_for("/loops", "ANTHROPIC_API_KEY")
    studio.act("run_loop", name="gated")
    studio.wait_for("/loops", "waits for your approval")
    gate = {"do": "pass_gate", "name": "gated", "at": [1, 1, 0], "approve": True}
    assert studio.request("/api/panel", gate)[0] == 200
    studio.wait_for("/loops", "[1,2,0]")
    assert "answered already" in studio.request("/api/panel", gate)[2]
    studio.act("stop_loop", name="gated")
    studio.wait_for("/loops", "Run with crew")
    assert studio.call("studio_loop_status", loop="gated")["status"] == "stopped"


def test_the_conformance_suite_passes(studio, tmp_path):
    home = Path(os.environ["PLAYCREW"]).parent.parent / "conformance"
    install = ["npm", "install", "--silent", "--ignore-scripts", "--prefer-offline", "--prefix", home, SUITE]
    subprocess.run(install, check=True)
    # It needs Node 22, which Debian lacks and Playwright has.
    node = Path(playwright.__file__).parent / "driver/node"
    suite = [node, home / "node_modules/@modelcontextprotocol/conformance/dist/index.js", "server"]
    studio.start()
    handshake, stateless = ["2025-11-25"], ["2026-07-28"]
    for scenario, versions in {
        "tools-list": handshake + stateless,
        "server-initialize": handshake,
        "server-stateless": stateless,
        "dns-rebinding-protection": handshake + stateless,
    }.items():
        for version in versions:
            out = tmp_path / f"{scenario}-{version}"
            flags = ["--url", f"{studio.origin}/mcp?token={studio.token}", "--scenario", scenario]
            subprocess.run([*suite, *flags, "--spec-version", version, "-o", out], capture_output=True)
            checks = json.loads(next(out.rglob("checks.json")).read_text())
            failed = {it["id"] for it in checks if it["status"] in ("FAILURE", "WARNING")}
            assert failed == (NEED_FIXTURES if scenario == "server-stateless" else set()), scenario
            assert any(it["status"] == "SUCCESS" for it in checks)


@pytest.mark.anyio
async def test_a_member_stops_working_when_it_leaves_or_ends_its_task(studio):
    def presence():
        return {
            it["id"]: it["presence"]["status"]
            for it in studio.call("studio_agent_list", "--attach")["agents"]
        }

    studio.start()
    async with connect(studio.folder, "auto", "--attach") as client:
        await call(client, "studio_presence", {"as": "nimbus", "status": "working"})
        await call(client, "studio_task_create", {"title": "Sweep"})
        await call(client, "studio_task_claim", {"as": "cirro", "task": "T-1"})
        assert presence()["cirro"] == "working"
        await call(client, "studio_task_update", {"as": "cirro", "task": "T-1", "status": "done"})
        assert (presence()["cirro"], presence()["nimbus"]) == ("idle", "working")
    assert presence()["nimbus"] == "idle"
