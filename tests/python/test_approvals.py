"""An approval is for one call, in one scene, by a member who still holds the right."""

import json
import re
import socket

import pytest
from mcp.types import ElicitResult

from conftest import connect

DELETE = {"entity": 1}


@pytest.fixture
def asking(studio):
    studio.call("studio_agent_define", id="cirro", autonomy="ask")
    studio.call("scene_new", name="Cellar")
    return studio


def asked(studio):
    return int(re.search(r'id="ask-(\d+)', studio.wait_for("/", 'id="ask-'))[1])


def scenes(studio):
    return [it.read_text() for it in sorted((studio.folder / "scenes").iterdir())]


REMOVE = "studio_agent_remove", {"agent": "cirro"}
MEANWHILE = {
    "scene": ([("scene_load", {"path": "scenes/cellar.sky.json"})], "the scene changed"),
    "entity": ([("entity_update", {"entity": "Rift", "parent": 1})], "the scene changed"),
    "demoted": ([("studio_agent_define", {"id": "cirro", "autonomy": "observe"})], "is off for cirro"),
    "removed": ([REMOVE], "has been removed"),
    "replaced": ([REMOVE, ("studio_agent_define", {"id": "cirro", "role": "level_designer"})], "removed"),
}


@pytest.mark.parametrize("case", MEANWHILE)
def test_an_approval_lapses_when_what_it_showed_changes(asking, case):
    changes, why = MEANWHILE[case]
    caller = asking.start().command("call", "entity_delete", json.dumps(DELETE), "--attach", "--as", "cirro")
    waiting = asked(asking)
    for tool, arguments in changes:
        asking.call(tool, "--attach", **arguments)
    before = scenes(asking)
    asking.act("answer", id=waiting, allow=True)
    assert why in caller.communicate()[1] and scenes(asking) == before


@pytest.mark.anyio
async def test_a_demotion_during_an_elicitation_counts(asking, era):
    async def demote_and_allow(_, question):
        assert "scenes/main.sky.json" in question.message and "(destructive)" in question.message
        asking.call("studio_agent_define", id="cirro", autonomy="observe")
        return ElicitResult(action="accept", content={})

    before = scenes(asking)
    async with connect(asking.folder, era, "--as", "cirro", elicitation_callback=demote_and_allow) as client:
        assert "is off for cirro" in (await client.call_tool("entity_delete", DELETE)).content[0].text
    assert scenes(asking) == before


def test_a_call_stops_waiting_when_its_http_client_dies(asking):
    def message(method, **params):
        return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}

    headers = {"Accept": "application/json, text/event-stream"}
    client = {"name": "web/cirro", "version": "1"}
    hello = message("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    headers["Mcp-Session-Id"] = asking.start().request("/mcp", hello, **headers)[1]["mcp-session-id"]
    asking.request("/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"}, **headers)
    body = json.dumps(message("tools/call", name="entity_delete", arguments=DELETE))
    headers |= {"Host": f"127.0.0.1:{asking.port}", "Content-Type": "application/json"}
    lines = [f"POST /mcp?token={asking.token} HTTP/1.1", f"Content-Length: {len(body)}"]
    before = scenes(asking)
    with socket.create_connection(("127.0.0.1", asking.port)) as connection:
        connection.sendall("\r\n".join([*lines, *map(": ".join, headers.items()), "", body]).encode())
        waiting = asked(asking)
    asking.wait_for("/", 'id="ask-', is_there=False)
    assert asking.request("/api/panel", {"do": "answer", "id": waiting, "allow": True})[0] == 404
    assert scenes(asking) == before
