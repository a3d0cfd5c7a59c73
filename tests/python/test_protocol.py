"""What the server does beside running tools, in both eras of the protocol."""

import base64
import json

import anyio
import pytest
from mcp import MCPError
from mcp.types import ElicitResult

from conftest import call, connect, playcrew

pytestmark = pytest.mark.anyio


def check_schema(schema, place):
    assert isinstance(schema, dict), place
    assert not {"$ref", "$defs", "format", "oneOf", "allOf"} & schema.keys(), place
    assert "anyOf" in schema or isinstance(schema.get("type"), str), place
    assert schema.get("type") != "array" or "items" in schema, place
    inner = [*schema.get("anyOf", []), *schema.get("properties", {}).values()]
    for part in inner + [schema[key] for key in ("items", "additionalProperties") if key in schema]:
        check_schema(part, place)


async def test_every_tool_suits_every_client(starter, era):
    async with connect(starter, era, "--tools", "all") as client:
        assert (client.protocol_version >= "2026-07-28") == (era == "auto")
        listed = await client.list_tools()
    assert listed.next_cursor is None and len(listed.tools) > 50
    for tool in listed.tools:
        schema = tool.input_schema
        assert schema["type"] == "object" and "anyOf" not in schema and "as" in schema["properties"]
        check_schema(schema, tool.name)
        assert len(json.dumps(schema, separators=(",", ":"))) < 4000, tool.name
        assert len("playcrew" + tool.name) < 55 and len(tool.description) < 2000
        assert None not in tool.annotations.model_dump().values()
        assert tool.meta["skywalker/category"]


async def test_the_core_set_is_under_forty(starter, era):
    async with connect(starter, era, "--tools", "core") as client:
        names = {it.name for it in (await client.list_tools()).tools}
    assert len(names) < 40 and {"playtest_audit", "script_write", "studio_decide", "tool_call"} <= names


async def test_few_tools_are_listed_and_the_rest_are_found_and_called(starter, era):
    async with connect(starter, era) as client:
        listed = (await client.list_tools()).tools
        sent = [it.model_dump(by_alias=True, exclude_none=True) for it in listed]
        assert len(json.dumps(sent, separators=(",", ":"))) < 27_000
        for tool in listed:
            check_schema(tool.input_schema, tool.name)
        everything = (await client.call_tool("tool_search", {})).content[0].text
        assert all(it.name in everything for it in listed[:-2]) and "dcc_export" in everything
        found = await call(client, "tool_search", {"query": "delete an entity"})
        assert found["tools"][0]["name"] == "entity_delete"
        assert "entity" in found["tools"][0]["inputSchema"]["properties"]
        template = {"name": "studio_team_template", "arguments": {"template": "qa_squad"}}
        refused = await client.call_tool("tool_call", {**template, "as": "cirro"})
        assert refused.structured_content["error"] == "permission_denied"
        await call(client, "tool_call", {"name": "entity_delete", "arguments": {"entity": "Goal"}})
        assert (await call(client, "scene_query", {"name": "Goal"}))["total"] == 0


async def test_a_playtests_reply_is_short_and_has_enough_runs(starter):
    async with connect(starter) as client:
        brief = await call(client, "playtest_run")
        whole = await call(client, "playtest_run", {"include_runs": True})
    assert [brief["metrics"]["runs"], len(brief["runs"]), len(whole["runs"])] == [20, 3, 20]
    assert "include_runs" in brief["truncated"]["hint"]


async def test_the_examples_faults_are_found_mended_and_proved_in_few_words(tmp_path):
    playcrew(tmp_path, "init", "--example", "cinder_run")
    async with connect(tmp_path) as client:
        said = [(await client.call_tool(it, {})).content[0].text for it in ("level_review", "level_fix")]
    mends = json.loads(said[1].rsplit("\n", 1)[1])["mends"]
    assert "Rift" in said[0] and all(it["mended"] for it in mends) and "Rift" in json.dumps(mends)
    assert sum(map(len, said)) < 10_000


async def test_a_folder_that_is_no_project_is_said_to_be_so_and_home_is_left_alone(tmp_path, monkeypatch):
    async with connect(tmp_path) as client:
        assert "is not a Playcrew project" in (await client.call_tool("scene_overview", {})).content[0].text
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    async with connect(home) as client:
        result = await client.call_tool("entity_create", {"name": "Crate"})
    assert result.is_error and "home folder" in result.content[0].text
    assert not [it for it in home.iterdir() if not it.name.startswith(".")]


async def test_errors_and_sloppy_arguments(starter, era):
    async with connect(starter, era) as client:
        with pytest.raises(MCPError) as unknown:
            await client.call_tool("entity_crate", {})
        assert unknown.value.code == -32602
        result = await client.call_tool("entity_get", {"entity": "Playr"})
        assert result.is_error and result.structured_content["hint"] == "did you mean `Player`?"
        sloppy = {"name": "Box", "position": "[1, 2, 3]", "wait_for_previous": True}
        assert (await call(client, "entity_create", sloppy))["components"]["transform"]["position"] == [
            1,
            2,
            3,
        ]
        history = await call(client, "history", {"action": "list"})
        assert history["entries"][0]["actor"] == "mcp:tester"


async def test_progress_images_resources_and_the_prompt(starter, era):
    steps = []

    async def progress(done, total, message):
        steps.append(done)

    async with connect(starter, era) as client:
        result = await client.call_tool("playtest_run", {"runs": 300}, progress_callback=progress)
        picture = base64.b64decode(result.content[1].data)
        assert picture.startswith(b"\x89PNG") and result.structured_content is None
        uris = [str(resource.uri) for resource in (await client.list_resources()).resources]
        reference, wit, report = [(await client.read_resource(uri)).contents[0].text for uri in uris]
        assert "interface navigator" in wit
        assert reference.startswith("# Wander") and json.loads(report)["metrics"]["runs"] == 300
        heatmap = await client.read_resource("playcrew://playtests/P-1/heatmap.png")
        assert base64.b64decode(heatmap.contents[0].blob) == picture
        with pytest.raises(MCPError):
            await client.read_resource("playcrew://playtests/../../game.json")
        prompt = await client.get_prompt("run_loop", {"loop": "bug_bash"})
        assert '{"loop":"bug_bash"}' in prompt.messages[0].content.text
    assert len(steps) > 1 and steps == sorted(set(steps))


async def test_a_playtest_blocks_nobody_and_can_be_cancelled(starter, era):
    started = anyio.Event()

    async def progress(*_):
        started.set()

    async def play_long():
        endless = {"policy": "random", "runs": 10_000, "seconds": 600}
        await client.call_tool("playtest_run", endless, progress_callback=progress)

    async with connect(starter, era) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(play_long)
            await started.wait()
            await call(client, "entity_create", {"name": "Meanwhile"})
            tasks.cancel_scope.cancel()
        # A call is counted when it ends, and a cancelled one as an error.
        with anyio.fail_after(120):
            while (await call(client, "studio_overview"))["usage"]["tool_errors"] == 0:
                await anyio.sleep(0.05)
        assert (await call(client, "playtest_run"))["id"] == "P-1"


async def test_an_ask_tool_needs_the_human(starter, era):
    playcrew(starter, "call", "studio_agent_define", '{"id": "cirro", "autonomy": "ask"}')
    answers, questions = ["decline", "accept"], []

    async def human(_, request):
        questions.append(request.message)
        return ElicitResult(action=answers.pop(0))

    create = {"name": "Crate", "as": "cirro"}
    async with connect(starter, era) as client:
        assert "elicitation" in (await client.call_tool("entity_create", create)).structured_content["hint"]
    async with connect(starter, era, elicitation_callback=human) as client:
        assert "said no" in (await client.call_tool("entity_create", create)).content[0].text
        await call(client, "entity_create", create)
        assert (await call(client, "scene_query", {"name": "crate"}))["total"] == 1
    assert len(questions) == 2 and "cirro" in questions[0] and "Crate" in questions[0]


async def test_a_pinned_connection_keeps_its_member(starter, era):
    async with connect(starter, era, "--as", "cirro", name="sly/nimbus") as client:
        for arguments in ({}, {"as": "nimbus"}, {"as": ""}):
            result = await client.call_tool("studio_team_template", {"template": "qa_squad", **arguments})
            assert result.structured_content["error"] == "permission_denied"


async def test_play_is_a_copy_that_loses_no_edit(starter, era):
    async def record(name, member=None):
        return await call(client, "entity_get", {"entity": name, "as": member})

    async with connect(starter, era) as client:
        await call(client, "sim_input", {"hold": ["d"], "as": "cirro"})
        await call(client, "sim_control", {"action": "step", "as": "cirro"})
        await call(client, "entity_update", {"entity": "Goal", "vars": {"fleeting": 1}, "as": "cirro"})
        await call(client, "entity_update", {"entity": "Goal", "vars": {"lasting": 1}, "as": "stratus"})
        assert (await record("Player", "cirro"))["components"]["transform"]["position"][0] > 3.5
        assert (await record("Player"))["components"]["transform"]["position"][0] == 0
        assert (await record("Goal", "cirro"))["vars"] == {"fleeting": 1}
        await call(client, "sim_control", {"action": "stop", "as": "cirro"})
        assert (await record("Goal", "cirro"))["vars"] == {"lasting": 1}
