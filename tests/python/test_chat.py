"""Chats with members, against stand-ins that check every request."""

import re
import shutil
import threading
from pathlib import Path

import pytest

from crew import task
from servers import KEY, Anthropic, Chat, Responses, Say


def serve(studio, server):
    return studio.start("--provider", server.provider, **server.environment())


def say(studio, member, text):
    studio.act("say", member=member, text=text)
    return studio.wait_for(f"/agents?member={member}", "New chat")


def usage_of(studio, member):
    return next(it for it in studio.call("studio_agent_list")["agents"] if it["id"] == member)["usage"]


def tools_of(request):
    return {it["name"] for it in request["tools"]}


@pytest.mark.parametrize("api", [Anthropic, Chat, Responses])
def test_a_reply_streams_and_the_chat_goes_on(studio, api):
    held = threading.Event()
    replies = [
        Say("Never finished", [task("Half")], is_cut_short=True),
        Say("Certainly, at once.", [task("Sweep the ash"), task("Mop")], held_until=held),
        Say("Both are on the board."),
        Say("You asked for two tasks."),
    ]
    # The end of a chat stream holds only its usage, so a cut there leaves a whole reply.
    with api(*replies[api is Chat :]) as server:
        serve(studio, server).act("say", member="cirro", text="Two chores, please.")
        studio.wait_for("/agents?member=cirro", 'draft">Certainly,')
        assert studio.call("studio_task_list")["tasks"] == []
        held.set()
        studio.wait_for("/agents?member=cirro", "New chat")
        studio.stop()
        page = say(serve(studio, server), "cirro", "What did I ask?")
    assert [it["title"] for it in studio.call("studio_task_list")["tasks"]] == ["Sweep the ash", "Mop"]
    assert page.index("Two chores") < page.index("on the board") < page.index("asked for two")
    assert re.search("Two chores.*on the board.*What did I ask", str(server.requests[-1]))
    assert usage_of(studio, "cirro")["requests"] == len(server.requests)
    assert not any(KEY.encode() in it.read_bytes() for it in studio.folder.rglob("*") if it.is_file())


def test_a_chat_survives_a_stop_and_a_change_to_its_member(studio):
    studio.call("studio_agent_define", id="cirro", autonomy="ask")
    create = "entity_create", {"name": "Barrel"}
    with Anthropic(Say("Two barrels.", [create, create]), Say("As you wish."), Say("Arr.")) as server:
        serve(studio, server).act("say", member="cirro", text="Add barrels.")
        page = studio.wait_for("/agents?member=cirro", 'id="ask-')
        assert studio.request("/api/panel", {"do": "say", "member": "cirro", "text": "Hello?"})[0] == 422
        studio.act("cancel", id=int(re.search(r"cancel&quot;,&quot;id&quot;:(\d+)", page)[1]))
        studio.wait_for("/agents?member=cirro", "New chat")
        assert "As you wish." in say(studio, "cirro", "Leave it.")
        studio.call("studio_agent_define", id="cirro", persona="A pirate.")
        say(studio, "cirro", "Who are you?")
        studio.act("new_chat", member="cirro")
        say(studio, "cirro", "Anew.")
    assert "Barrel" not in str(studio.call("scene_query"))
    assert re.search("A pirate.*Leave it.*As you wish.*Who are you", str(server.requests[2]))
    assert server.requests[3]["messages"] == [{"role": "user", "content": "Anew."}]


def test_calls_run_after_the_chats_have_been_deleted(studio):
    with Anthropic(*[Say("", [task("Sweep")]), Say("Done.")] * 2) as server:
        say(serve(studio, server), "cirro", "A chore.")
        shutil.rmtree(studio.folder / ".playcrew/chats")
        say(studio, "cirro", "A chore.")
    assert len(studio.call("studio_task_list")["tasks"]) == 2
    assert usage_of(studio, "cirro")["requests"] == 4


def test_a_new_member_gets_no_chat_of_its_namesake(studio):
    profile = studio.folder / "agents/cirro.agent.json"
    text = profile.read_text()
    with Anthropic() as server:
        say(serve(studio, server), "cirro", "The first secret.")
        studio.call("studio_agent_remove", agent="cirro")
        profile.write_text(text)
        assert "first secret" not in say(studio, "cirro", "The second secret.")
        profile.unlink()
        studio.call("studio_agent_define", id="cirro", role="level_designer")
        assert "secret" not in say(studio, "cirro", "Hello.")
    assert "secret" not in str(server.requests[-1]["messages"])


def test_a_chat_from_the_first_release_goes_on(studio):
    shutil.rmtree(studio.folder)
    shutil.copytree(Path(__file__).parents[1] / "frozen/0.1.0/project", studio.folder)
    (studio.folder / "private").rename(studio.folder / ".playcrew")
    with Anthropic(Say("Three of them.")) as server:
        page = say(serve(studio, server), "cirro", "How many?")
    assert page.index("A few crates") < page.index("Three of them") and "A few crates" in str(server.requests)


def test_delegation_grants_only_what_both_hold(studio):
    studio.call("studio_agent_define", id="nimbus", permissions={"entity": "off", "render": "ask"})
    delegate = "crew_delegate", {"member": "cirro", "task": "Clear the way."}
    forbidden = [
        ("batch", {"operations": [{"tool": "entity_delete", "args": {"entity": "Rift"}}]}),
        ("studio_loop_stop", {"loop": "any"}),
        delegate,
        ("environment_update", {}),
    ]
    replies = [
        Say("", [delegate]),
        Say("", [*forbidden, task("Ask again")]),
        Say("I may not."),
        Say("No luck."),
    ]
    with Anthropic(*replies, Say("", [("crew_delegate", {"member": "nimbus", "task": "Decide."})])) as server:
        serve(studio, server).act("say", member="nimbus", text="Get rid of the rift.")
        waiting = re.search(r'id="ask-(\d+)', studio.wait_for("/", 'id="ask-'))[1]
        studio.act("answer", id=int(waiting), allow=False)
        page = studio.wait_for("/agents?member=nimbus", "New chat")
        assert "may not delegate" in say(studio, "cirro", "Have Nimbus decide.")
    lead, delegated, results, report, own, _ = server.requests
    assert "crew_delegate" in tools_of(lead) - tools_of(delegated) - tools_of(own)
    assert "entity_delete" in tools_of(own) - tools_of(delegated)
    assert [it["is_error"] for it in results["messages"][-1]["content"]] == [True] * 4 + [False]
    assert "off for nimbus" in page and "I may not." in str(report["messages"][-1])
    assert studio.call("entity_get", entity="Rift")
    assert studio.call("studio_task_list")["tasks"][0]["created_by"] == "cirro"
