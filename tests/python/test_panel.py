"""The panel, as a person uses it in Chromium."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from browsing import VIEWS, column, open_panel, press, rift, visit
from servers import Anthropic, Say


def test_a_producers_day(page, studio, tmp_path):
    def resize(width):
        return {
            "tool_calls": [{"name": "entity_update", "input": {"entity": "Rift", "vars": {"width": width}}}]
        }

    script = tmp_path / "script.json"
    script.write_text(json.dumps({"agents": {"cirro": [resize(1.2), resize(3.4), {"text": "Narrowed it."}]}}))
    stage = {"id": "fix", "assignees": ["cirro"], "instruction": "Fix it.", "gate": {"approval": "human"}}
    studio.call("studio_loop_define", name="gated", stages=[stage], stop={"max_iterations": 1})
    open_panel(page, studio.start("--provider", "mock", "--mock", str(script)))

    visit(page, "Roster")
    press(page, "Spawn a team")
    page.get_by_role("button", name="QA squad").click()
    expect(page.locator("#member-sentinel")).to_contain_text("QA Lead")
    page.get_by_role("link", name="Design Cirro").click()
    expect(page.locator("#tally")).to_contain_text("7 off")
    page.get_by_label("Autonomy").select_option("ask")
    expect(page.locator("li[data-word=ask]", has_text="entity_update")).to_be_visible()
    assert studio.call("studio_agent_define", id="cirro", focus="jumps")["autonomy"] == "autonomous"
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved.")
    profile = studio.call("studio_agent_define", id="cirro")
    assert (profile["autonomy"], profile["focus"]) == ("ask", "jumps")

    visit(page, "Playtests")
    press(page, "New playtest")
    page.get_by_label("Persona").select_option(label="Newcomer")
    press(page, "Start")
    page.get_by_role("link", name="P-1").click()
    replay = page.frame_locator("#report").locator("#replay")
    press(replay, "Play")
    expect(replay.get_by_label("Time")).not_to_have_value("0")
    press(page.get_by_role("listitem").filter(has_text="a run to Rift"), "File and decide")
    page.get_by_label("Rationale").fill("Newcomers cannot make this jump.")
    page.get_by_label("Assignee").select_option("cirro")
    press(page, "Decide")
    expect(page.get_by_role("article")).to_contain_text("Accepted")

    visit(page, "Board")
    page.locator("#T-1").drag_to(column(page, "Doing"))
    expect(column(page, "Doing")).to_contain_text("a run to Rift")
    assert studio.call("studio_feedback_list")["feedback"][0]["status"] == "in_progress"

    visit(page, "Loops")
    press(page, "Run with crew")
    press(page, "Approve")
    asked = page.get_by_role("region", name="Approvals")
    expect(asked).to_contain_text("1.2")
    assert rift(studio) == 2.4
    press(asked, "Allow")
    expect(page.locator("#toasts")).to_contain_text(re.compile("Cirro.*Rift"))
    expect(asked).to_contain_text("3.4")
    press(asked, "Decline")
    expect(page.get_by_role("article")).to_contain_text("Narrowed it.")
    assert rift(studio) == 1.2

    studio.call("entity_delete", "--as", "stratus", entity="Old pillar")
    visit(page, "Activity")
    press(page.get_by_role("listitem").filter(has_text="Stratus"), "Undo")
    expect(page.get_by_role("button", name="Redo")).to_be_visible()
    assert studio.call("entity_get", entity="Old pillar") and rift(studio) == 1.2

    visit(page, "Board")
    page.locator("#T-1").drag_to(column(page, "Done"))
    expect(column(page, "Done")).to_contain_text("a run to Rift")
    visit(page, "Feedback")
    press(page, "Measure the fix")
    expect(page.get_by_role("article").locator("header").first).to_contain_text("Verified")
    expect(page.get_by_role("row", name="Deaths").first).to_contain_text("Better")

    visit(page, "Playtests")
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("row", name="Completion rate")).to_contain_text(re.compile(r"[\d.]+% to \+"))
    expect(page.get_by_role("row", name="Deaths").first).to_contain_text("Better")
    assert page.evaluate("window.isFirstLoad")


def test_it_follows_the_command_line_git_and_a_restart(page, studio):
    def git(*arguments):
        command = ["git", "-C", studio.folder, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run([*command, *arguments], check=True, capture_output=True)

    open_panel(page, studio.start())
    visit(page, "Board")
    studio.call("studio_task_create", title="From the shell")
    page.get_by_text("From the shell").click()
    page.get_by_label("Write a comment").fill("Half a thou")
    git("init"), git("add", "."), git("commit", "-m", "One task")
    studio.call("studio_task_create", title="A second thought")
    expect(page.locator("#T-2")).to_be_visible()
    git("checkout", ".")
    expect(page.locator("#T-2")).to_have_count(0)
    expect(page.get_by_label("Write a comment")).to_have_value("Half a thou")
    expect(page.get_by_label("Write a comment")).to_be_focused()

    address = studio.url
    studio.stop()
    expect(page.locator("#offline")).to_be_visible()
    studio.call("studio_task_create", title="While it was away")
    assert studio.start().url == address
    expect(page.get_by_text("While it was away")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()

    (studio.folder / "studio/board.json").write_text("<<<<<<< HEAD\n")
    expect(page.locator("#offline")).to_contain_text("studio/board.json:1")
    git("checkout", ".")
    expect(page.locator("#offline")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Write a comment")).to_have_value("Half a thou")
    assert page.evaluate("window.isFirstLoad")


def test_a_board_of_5000_pages_and_filters(page, studio):
    statuses = ["backlog", "todo", "doing", "review", "done"]
    tasks = [
        {
            "id": f"T-{n}",
            "title": f"Chore {n}.",
            "status": statuses[n % 5],
            "assignee": "cirro" * (n % 100 == 1),
        }
        for n in range(1, 5001)
    ]
    (studio.folder / "studio").mkdir()
    (studio.folder / "studio/board.json").write_text(json.dumps({"tasks": tasks}))
    open_panel(page, studio.start())
    visit(page, "Board")
    todo = column(page, "To do")
    expect(page.locator("[data-task]")).to_have_count(150)
    todo.get_by_label("Next page").click()
    expect(todo).to_contain_text("31–60 of 1000")
    expect(todo.locator("[data-task]").first).to_contain_text("Chore 4846.")
    page.get_by_role("search").get_by_label("Assignee").select_option("cirro")
    expect(todo).to_contain_text("1–30 of 50")
    page.get_by_label("Find a task").press_sequentially("chore 2301")
    expect(page.locator("[data-task]")).to_have_text([re.compile("T-2301")])


def test_the_keyboard_is_enough(page, studio):
    def tab_to(name):
        for _ in range(40):
            page.keyboard.press("Tab")
            if name in page.evaluate("document.activeElement.textContent"):
                return
        raise AssertionError(f"Tab never reaches {name}")

    open_panel(page, studio.start())
    tab_to("Board")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    tab_to("New task")
    page.keyboard.press("Enter")
    page.keyboard.type("Sweep the ash\n")
    expect(column(page, "To do")).to_contain_text("Sweep the ash")
    tab_to("Sweep the ash")
    page.keyboard.press("Shift+ArrowRight")
    expect(column(page, "Doing").locator("#T-1")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("complementary")).to_be_focused()
    page.get_by_label("Write a comment").focus()
    page.keyboard.type("With a broom\n")
    expect(page.locator(".notes")).to_contain_text("With a broom")
    page.keyboard.press("Escape")
    expect(page.locator("#T-1")).to_be_focused()


def test_forms_change_only_what_was_meant(page, studio):
    open_panel(page, studio.start())
    visit(page, "Messages")
    page.get_by_label("Message #general").press_sequentially("one\ntwo\nthree\n")
    expect(page.locator(".log .text")).to_have_text(["one", "two", "three"])

    assert studio.request("/api/panel", {"do": "add_member", "name": "Cirro", "role": "producer"})[0] == 422
    visit(page, "Roster")
    press(page, "Add by role")
    page.get_by_label("Name").fill("Zoë")
    press(page, "Add")
    for skill, stored in [("0.8", {"skill": 0.8}), ("", {})]:
        page.get_by_label("Skill").fill(skill)
        press(page, "Save")
        expect(page.locator("#profile")).not_to_have_attribute("aria-busy", "true")
        assert studio.call("studio_agent_define", id="zoë")["playtest"] == stored

    studio.call("studio_feedback_submit", category="fun", summary="Dull")
    studio.call(
        "studio_decide", feedback="F-1", verdict="act", rationale="Yes.", tasks=[{"title": "Add fire"}]
    )
    visit(page, "Feedback")
    page.get_by_text("Decide again").click()
    page.get_by_label("Rationale").fill("Still yes.")
    press(page, "Decide")
    expect(page.locator("#ruling")).to_contain_text("Act Still yes.")
    assert len(studio.call("studio_task_list")["tasks"]) == 1

    source = "behavior Lamp\n param tint = #ff8800\n param way = (1, 0, 0)\nend"
    studio.call("behavior_set", entity="Lava", name="Lamp", source=source)
    visit(page, "Scene")
    page.get_by_role("link", name="Lava").click()
    page.get_by_label("Tint").fill("#0000ff")
    for way in ["4, 5", "4, -5, .5"]:
        page.get_by_label("Way").fill(way)
        page.keyboard.press("Enter")
    expect(page.get_by_label("Way")).to_have_value("4, -5, 0.5")
    assert studio.call("history", action="list")["entries"][-1]["serial"] == 3


def test_the_viewport_orbits_picks_and_tunes(page, studio):
    open_panel(page, studio.start())
    visit(page, "Scene")
    picture, viewport = page.locator(".picture img"), page.get_by_role("application")
    expect(picture).to_have_attribute("src", re.compile("yaw=-25&"))
    page.get_by_role("link", name="Rift").click()
    expect(page.get_by_label("Width", exact=True)).to_have_value("2.4")
    press(page, "Frame")
    page.get_by_role("link", name="Lava").click()
    box = viewport.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 150, box["y"] + 200, steps=2)
    page.mouse.up()
    expect(picture).to_have_attribute("src", re.compile("yaw=-45&pitch=75&.*rough=false"))
    viewport.click()
    page.get_by_label("Width", exact=True).fill("1.75")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Width slider")).to_have_value("1.75")
    assert rift(studio) == 1.75
    studio.call("entity_update", entity="Rift", vars={"width": 3})
    expect(page.get_by_label("Width", exact=True)).to_have_value("3")


def test_a_chat_streams_and_shows_its_calls(page, studio):
    held = threading.Event()
    replies = [Say("Looking now.", [("scene_overview", {})], held_until=held), Say("It is a canyon.")]
    with Anthropic(*replies) as server:
        open_panel(page, studio.start("--provider", "anthropic", **server.environment()))
        visit(page, "Agents")
        page.get_by_label("Message Nimbus").fill("What is this level?")
        page.keyboard.press("Enter")
        expect(page.locator(".draft")).to_have_text("Looking now.")
        expect(page.get_by_role("group", name="Presence").get_by_label("Nimbus: working")).to_be_visible()
        held.set()
        expect(page.locator(".log")).to_contain_text("It is a canyon.")
        expect(page.locator(".call summary")).to_contain_text(re.compile("scene_overview.*Done"))
        expect(page.get_by_label("Message Nimbus")).to_have_value("")


def test_markup_stays_text_and_every_view_fits_a_tablet_and_a_phone(page, studio, tmp_path):
    markup = "\"'></textarea></title><img class=planted src=x onerror=alert(1)><b class=planted>" + "W" * 90
    call = studio.call
    call("studio_agent_define", id="nimbus", name=markup, focus=markup, persona=markup, memory=[markup])
    call("studio_feedback_submit", category="bug", summary=markup, details=markup)
    work = [{"title": markup, "acceptance": [markup], "assignee": "nimbus"}]
    call("studio_decide", feedback="F-1", verdict="act", rationale=markup, tasks=work)
    call("studio_message_send", "--as", "nimbus", text=markup, kind=markup[:40])
    call("entity_update", "--as", "nimbus", entity="Rift", name=markup, tags=["hazard", markup])
    call("playtest_run", label=markup, seconds=20, persona={"skill": 0})
    stage = {"id": "a", "title": markup, "assignees": ["nimbus"], "instruction": "Work."}
    call("studio_loop_define", name="one", goal=markup, stages=[stage], stop={"max_iterations": 1})
    script = tmp_path / "script.json"
    turns = [{"text": markup, "tool_calls": [{"name": markup, "input": {"a": markup}}]}, {"text": markup}]
    script.write_text(json.dumps({"default": turns}))
    open_panel(page, studio.start("--provider", "mock", "--mock", str(script)))
    studio.act("run_loop", name="one")
    studio.act("say", member="nimbus", text=markup)
    studio.wait_for("/loops", "It ended")
    studio.wait_for("/agents", "New chat")

    details = ["designer?member=nimbus", "board?task=T-1", "messages?thread=M-1", "scene?entity=12"]
    for view in [*VIEWS[1:], *details, "playtest?id=P-1"]:
        page.goto(f"{studio.origin}/{view}")
        shown = page.frame_locator("#report") if "P-1" in view else page
        expect(shown.locator("body" if "P-1" in view else "main")).to_contain_text("<img class=planted")
        assert page.locator(".planted").count() == shown.locator(".planted").count() == 0, view
        for width, height in [(768, 1024), (375, 667)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.locator("main").evaluate("it => it.scrollWidth <= it.clientWidth"), (view, width)


def test_a_double_click_allows_one_call_and_a_batch_shows_its_deletes_first(page, studio):
    def batch(doomed):
        steps = [{"tool": "entity_create", "args": {"name": f"Prop {n}"}} for n in range(30)]
        steps.append({"tool": "entity_update", "args": {"entity": doomed, "name": "Junk"}})
        steps.append({"tool": "entity_delete", "args": {"entity": "Junk"}})
        return studio.command("call", "batch", json.dumps({"operations": steps}), "--attach", "--as", "cirro")

    studio.call("studio_agent_define", id="cirro", autonomy="ask")
    open_panel(page, studio.start())
    cards, callers = page.locator(".ask"), []
    for count, doomed in enumerate(["Rift", "Causeway"], 1):
        callers.append(batch(doomed))
        expect(cards).to_have_count(count)
    allow = cards.first.get_by_role("button", name="Allow")
    lines = cards.first.locator("li").all_inner_texts()
    allow.click()
    expect(cards).to_have_count(1)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(cards, "Decline")
    assert [it.wait() for it in callers] == [0, 1]
    assert (
        re.match("Destructive.*entity_delete", lines[0])
        and lines[1].startswith("30 ×")
        and "Rift" in lines[2]
    )


def test_no_other_local_server_is_sent_anything_that_it_can_use(page, studio):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(401 if self.server.server_port == studio.port else 200)
            self.send_header("playcrew-challenge", "mine")
            self.end_headers()

        def log_message(self, *_):
            pass

    def listen(port, visit):
        with ThreadingHTTPServer(("127.0.0.1", port), Neighbour) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            visit(server.server_port)
            server.shutdown()

    def reconnect(_):
        with page.expect_response(lambda it: "/events" in it.url and it.status == 401):
            pass

    studio.call("playtest_run", seconds=1)
    open_panel(page, studio.start())
    visit(page, "Overview")
    expect(page.locator("img.heatmap")).not_to_have_js_property("naturalWidth", 0)
    other = page.context.new_page()
    listen(0, lambda port: other.goto(f"http://127.0.0.1:{port}/"))
    assert studio.token not in str(heard)
    other.goto(f"{studio.origin}/roster")
    expect(other.locator("main")).to_contain_text("Nimbus")
    other.close()

    studio.stop()
    listen(studio.port, reconnect)
    studio.start()
    secrets = set(re.findall("[0-9a-f]{32,}", str(heard)))
    assert {studio.request("/", Authorization=f"Bearer {it}")[0] for it in secrets} == {401}
    expect(page.locator("#offline")).to_be_hidden()

    stranger = page.context.browser.new_page()
    stranger.goto(studio.origin)
    expect(stranger.locator("#offline")).to_contain_text("needs the token")
    stranger.close()
