"""The panel loses nothing, does only what was meant, and shows only what is so."""

import re
import threading

from playwright.sync_api import expect

from browsing import open_panel, press, rift, visit
from servers import Anthropic, Raw, Say


def go(page, studio, address):
    page.goto(f"{studio.origin}/{address}")


def click_twice(page, button, has_changed):
    """A double-click whose second half lands after the page has changed."""
    button.click()
    has_changed()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def with_model(studio, server):
    return studio.start("--provider", "anthropic", **server.environment())


def test_a_second_click_does_nothing_new(page, studio):
    studio.call("entity_update", entity="Rift", vars={"width": 1})
    studio.call("studio_agent_define", id="cirro", memory=["One", "Two", "Six"])
    open_panel(page, studio.start())
    visit(page, "Activity")
    redo = page.get_by_role("button", name="Redo")
    click_twice(page, page.get_by_role("button", name="Undo"), expect(redo).to_be_visible)

    go(page, studio, "designer?member=cirro")
    questions, forget = [], page.get_by_role("button", name="Forget")
    page.on("dialog", lambda it: (questions.append(it.message), it.accept()))
    click_twice(page, forget.nth(1), lambda: expect(forget).to_have_count(2))
    stale = {"action": "forget", "agent": "cirro", "text": "Two"}
    assert studio.request("/api/tools/studio_memory", stale)[0] == 404
    assert studio.call("studio_memory", action="list", agent="cirro")["memory"] == ["One", "Six"]
    assert questions == ["Forget this note?\n\nTwo"] and rift(studio) == 2.4


def test_stop_keeps_what_was_streamed_and_earlier_chats_reopen(page, studio):
    held = threading.Event()
    with Anthropic(Say("Half of it.", held_until=held), Say("A fresh start."), Say("Back again.")) as server:
        open_panel(page, with_model(studio, server))
        visit(page, "Agents")
        box, log = page.get_by_label("Message Nimbus"), page.locator(".log")
        box.press_sequentially("First\n")
        expect(page.locator(".draft")).to_contain_text("Half")
        click_twice(
            page,
            page.get_by_role("button", name="Stop"),
            expect(page.get_by_role("button", name="New chat")).to_be_visible,
        )
        held.set()
        expect(log).to_contain_text(re.compile("First.*Half.*Stopped"))
        press(page, "New chat")
        expect(log).to_contain_text("Talk with Nimbus")
        box.press_sequentially("Second\n")
        expect(log).to_contain_text("A fresh start.")
        page.get_by_role("combobox", name="Chat").select_option(label="1. First")
        expect(log).to_contain_text("Half")
        box.press_sequentially("Third\n")
        expect(log).to_contain_text(re.compile("First.*Third.*Back again"))
    assert "Second" not in str(server.requests[-1]["messages"])


def test_typing_is_kept_and_shown_as_unsaved(page, studio):
    studio.call("studio_task_create", title="Sweep")
    open_panel(page, studio.start())
    visit(page, "Agents")
    page.get_by_label("Message Nimbus").fill("Half a message")
    page.get_by_role("navigation", name="Members").get_by_role("link", name="Cirro").click()
    expect(page.get_by_label("Message Cirro")).to_have_value("")
    visit(page, "Board")
    page.get_by_text("Sweep").click()
    page.get_by_label("Write a comment").fill("Half a comment")
    visit(page, "Roster")
    page.get_by_role("link", name="Design Cirro").click()
    save = page.get_by_role("button", name="Save")
    expect(page.get_by_role("textbox", name="Focus")).to_be_visible()
    expect(save).to_be_hidden()
    page.get_by_role("textbox", name="Focus").fill("Only ladders")
    page.get_by_label("Skill").fill("0.2")
    expect(save).to_be_in_viewport()
    visit(page, "Agents")
    expect(page.get_by_label("Message Nimbus")).to_have_value("Half a message")

    warnings = []
    page.on("dialog", lambda it: (warnings.append(it.type), it.accept()))
    go(page, studio, "board?task=T-1")
    expect(page.get_by_label("Write a comment")).to_have_value("Half a comment")
    go(page, studio, "designer?member=cirro")
    expect(page.get_by_role("textbox", name="Focus")).to_have_value("Only ladders")
    save.click()
    expect(save).to_be_hidden()
    page.get_by_role("textbox", name="Focus").fill("Nothing")
    press(page, "Discard")
    expect(save).to_be_hidden()
    assert "beforeunload" in warnings

    visit(page, "Roster")
    press(page, "Spawn a team")
    page.get_by_role("button", name="Starter crew").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert studio.call("studio_agent_define", id="cirro")["focus"] == "Only ladders"


def test_messages_reach_their_readers_and_say_so(page, studio):
    def inbox(member):
        return [it["text"] for it in studio.call("studio_inbox", agent=member)["messages"]]

    studio.call("studio_agent_define", name="Mary Jane", role="producer")
    open_panel(page, studio.start())
    visit(page, "Messages")
    press(page, "New channel")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("🎨")
    dialog.get_by_label("First message").fill("Ask @Mary Jane, or @ciro")
    press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_have_text("Name needs a letter or a digit in its name")
    dialog.get_by_label("Name").fill("🎨 Art")
    press(dialog, "Create")
    expect(page.get_by_role("region", name="art")).to_contain_text("to Mary Janenobody is called @ciro")

    box = page.get_by_label("Message #art")
    box.press_sequentially("Alone\nFor @ci\n")
    expect(box).to_have_value("For @cirro ")
    box.press("Enter")
    expect(page.locator(".readers")).to_have_text(["to Mary Jane", "reached nobody's inbox", "to Cirro"])

    studio.call("studio_message_send", "--as", "stratus", reply_to="M-1", text="I know")
    due = page.get_by_role("navigation", name="Views").get_by_role("link", name="Messages").locator(".due")
    expect(due).to_have_text("1")
    page.get_by_role("link", name="For you").click()
    page.get_by_role("link", name="1 reply").click()
    page.get_by_label("Reply", exact=True).press_sequentially("Thanks\n")
    expect(page.get_by_role("complementary")).to_contain_text("to Mary Jane, Stratus")
    assert inbox("stratus") == ["Thanks"] and inbox("mary-jane")[-1] == "Thanks"
    page.keyboard.press("Escape")
    press(page, "Mark as read")
    expect(due).to_have_count(0)


def test_a_bad_value_is_refused_by_the_tool_and_named_in_the_form(page, studio):
    studio.call("studio_agent_define", id="stratus", reports_to="")
    studio.call("studio_agent_define", id="nimbus", reports_to="stratus")
    saved = studio.call("studio_agent_define", id="stratus")
    open_panel(page, studio.start())
    go(page, studio, "designer?member=stratus")
    for label, value, said in [
        ("Skill", "5", "must be 0 to 1, not 5"),
        ("Reaction time", "-3", "must be 0.02 to 3, not -3"),
        ("Provider", "bultin", "did you mean `builtin`"),
        ("Reports to", "nimbus", "nimbus already works under stratus"),
    ]:
        field = page.get_by_label(label)
        field.select_option(value) if label == "Reports to" else field.fill(value)
        press(page, "Save")
        expect(page.locator("#toasts")).to_contain_text(re.compile(f"{label}[^`]*?.*?{said}", re.S))
        expect(field).to_be_focused()
        expect(field).to_have_value(value)
        press(page, "Discard")
    page.get_by_label("Add a note").fill("n" * 501)
    page.keyboard.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("a note holds 500")
    expect(page.get_by_label("Add a note")).to_have_value("n" * 501)
    assert studio.call("studio_agent_define", id="stratus") == saved
    for provider in ["openrouter", "groq", "ollama-2", "mock", "llama.cpp"]:
        assert studio.call("studio_agent_define", id="stratus", provider=provider)["provider"] == provider

    visit(page, "Playtests")
    press(page, "New playtest")
    page.get_by_label("Runs").fill("1.5")
    press(page, "Start")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        "Runs: it must be a whole number, not 1.5"
    )


def test_an_undone_fix_is_no_longer_verified(page, studio):
    played = studio.call("playtest_run", runs=1, seconds=2)
    for summary in ["Too wide", "Too dull"]:
        studio.call(
            "studio_feedback_submit", category="fun", summary=summary, evidence={"playtest": played["id"]}
        )
    studio.call("entity_update", entity="Rift", vars={"width": 1})
    studio.call("studio_feedback_update", feedback="F-1", status="verified")
    open_panel(page, studio.start())
    visit(page, "Activity")
    press(page, "Undo")
    expect(page.locator(".feed")).to_contain_text("verified → regressed: its fix was undone")
    statuses = {it["id"]: it["status"] for it in studio.call("studio_feedback_list")["feedback"]}
    assert statuses == {"F-1": "regressed", "F-2": "open"}


def test_a_chat_shows_waiting_declined_and_delayed_work_as_such(page, studio):
    studio.call("studio_agent_define", id="cirro", autonomy="ask")
    limited = Raw(
        429,
        {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down."}},
        {"retry-after": "50"},
    )
    with Anthropic(Say("", [("entity_create", {"name": "Barrel"})]), limited) as server:
        page.set_viewport_size({"width": 375, "height": 667})
        open_panel(page, with_model(studio, server))
        go(page, studio, "agents?member=cirro")
        page.get_by_label("Message Cirro").press_sequentially("A barrel\n")
        expect(page.locator(".call .badge")).to_have_text("Waiting")
        assert page.locator(".ask > div").bounding_box()["width"] > 300
        press(page, "Decline")
        expect(page.locator(".call .badge")).to_have_text("Declined")
        expect(page.locator(".log").get_by_role("status")).to_contain_text(
            re.compile("Waiting: .*trying again")
        )
        press(page, "Stop")
        expect(page.locator(".log")).to_contain_text("Stopped.")
    go(page, studio, "designer?member=cirro")
    expect(page.locator(".chips li", has_text="studio_decide")).to_have_attribute("data-word", "off")
    expect(page.locator(".chips li", has_text="studio_task_claim")).to_have_attribute("data-word", "allow")


def test_a_chat_shows_only_its_own_text_and_follows_a_picture(page, studio):
    held, own_held = threading.Event(), threading.Event()
    replies = [
        Say("", [("crew_delegate", {"member": "cirro", "task": "Look."})]),
        Say("Secret for Nimbus.", held_until=held),
        Say("Mine only.", [("playtest_run", {"runs": 1, "seconds": 1})], held_until=own_held),
    ]
    with Anthropic(*replies) as server:
        page.set_viewport_size({"width": 1366, "height": 520})
        open_panel(page, with_model(studio, server))
        go(page, studio, "agents?member=cirro")
        studio.act("say", member="nimbus", text="Ask Cirro.")
        studio.wait_for("/agents?member=nimbus", 'draft">Secret')
        studio.act("say", member="cirro", text="Play.")
        expect(page.locator(".draft")).to_contain_text("Mine")
        assert "Mine" not in studio.request("/agents?member=nimbus")[2]
        own_held.set()
        expect(page.locator(".call img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.locator(".log").get_by_text("Finished.")).to_be_in_viewport()
        held.set()
        studio.wait_for("/agents?member=nimbus", "New chat")


def test_a_loop_keeps_its_runs_and_its_crew_and_stops_when_cancelled(page, studio):
    studio.call("studio_agent_define", id="cirro", autonomy="ask", permissions={"studio": "ask"})
    studio.call("studio_task_create", title="Paint it", assignee="cirro")
    stage = {"id": "work", "assignees": ["cirro"], "instruction": "Work."}
    studio.call("studio_loop_define", name="chores", stages=[stage], stop={"max_iterations": 3})
    open_panel(page, studio.start(ANTHROPIC_API_KEY="unused"))
    visit(page, "Loops")
    page.get_by_label("Crew").select_option("builtin")
    press(page, "Run with crew")
    expect(page.locator(".job")).to_be_visible()
    job = int(page.locator(".job").get_attribute("id").removeprefix("job-"))
    press(page, "Decline")
    status = page.get_by_role("article").locator("header .badge")
    expect(status).to_have_text("Interrupted")
    studio.act("cancel", id=job)
    expect(status).to_have_text("Stopped")

    studio.call("studio_agent_define", id="cirro", permissions={"studio": "allow"})
    studio.stop()
    studio.start(ANTHROPIC_API_KEY="unused")
    page.reload()
    expect(page.get_by_label("Crew")).to_have_value("builtin")
    press(page, "Run with crew")
    expect(status).to_have_text("Done")
    [task] = studio.call("studio_task_list")["tasks"]
    assert (task["status"], task["comment_count"]) == ("todo", 1) and "needs a person" in task["comments"][0][
        "text"
    ]
    page.get_by_role("link", name="Run 1").click()
    expect(page.get_by_role("article")).to_contain_text("Run 1 ended: stopped in the panel")
    expect(page.locator(".grid tbody tr")).to_have_count(1)


def test_tasks_can_be_edited_whole_and_activity_and_verdicts_last(page, studio):
    for title in ["Dig", "Fill"]:
        studio.call("studio_task_create", title=title)
        studio.call("playtest_run", runs=1, seconds=1)
    studio.call("studio_agent_define", id="cirro", autonomy="observe")
    open_panel(page, studio.start())
    go(page, studio, "board?task=T-2")
    drawer = page.get_by_role("complementary")
    drawer.get_by_text("Edit", exact=True).click()
    drawer.get_by_label("Discipline").select_option("art")
    drawer.get_by_label("Needs these tasks").fill("T-1")
    press(drawer, "Save")
    expect(page.locator("#T-2")).to_contain_text("Blocked")
    visit(page, "Activity")
    expect(page.locator(".feed")).to_contain_text("Changed discipline to art, depends on.")
    expect(page.locator(".feed")).to_contain_text("Changed autonomy to observe.Cirro")
    go(page, studio, "compare?before=P-1&after=P-2")
    press(page, "Play both again")
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("Unchanged")
    studio.stop()
    studio.start()
    page.reload()
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("Unchanged")
