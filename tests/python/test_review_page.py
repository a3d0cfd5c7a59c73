"""A review's report.html, as a designer uses it in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from conftest import playcrew
from gapped_level import wavefront
from served import open_browser

HOSTILE = "</script><img/src=x/onerror=alert(1)>\"'&amp;"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The addresses of the pages before a fix and after it."""
    folder = tmp_path_factory.mktemp("review")
    (folder / "level.obj").write_text(wavefront())
    game, places = folder / "game", ["--start", "0,0,2", "--goal", "0,1,-16"]
    playcrew(
        game, "init", "--from", str(folder / "level.obj"), *places, "--speed", "6", "--jump-height", "1.2"
    )
    playcrew(game, "call", "entity_update", json.dumps({"entity": "Far", "name": HOSTILE}))
    fixed = playcrew(game, "fix")
    return [(game / "studio/playtests" / fixed[it] / "report.html").as_uri() for it in ["before", "after"]]


@pytest.fixture
def page():
    with open_browser() as browser:
        page, faults = browser.new_page(reduced_motion="reduce"), []
        page.on("pageerror", lambda it: faults.append(it))
        page.on("console", lambda it: it.type == "error" and faults.append(it.text))
        page.on(
            "request", lambda it: re.match(r"file:.*/report\.html$|data:", it.url) or faults.append(it.url)
        )
        yield page
    assert not faults


def test_a_finding_is_shown_in_the_level_and_then_mended(page, reports):
    page.goto(reports[0])
    expect(page.locator(".findings h3")).to_contain_text([f"Near to {HOSTILE} is 6 m"])
    expect(page.get_by_role("row").filter(has_text="blocked")).to_contain_text(f"Near{HOSTILE}6.0 m")
    expect(page.get_by_text("personas played, as if finding 1 were mended")).to_be_visible()
    assert page.locator("img:not([src^='data:'])").count() == 0
    expect(page.get_by_text("roof, see-through")).to_be_visible()
    expect(page.get_by_text("its remedy")).to_be_hidden()
    page.get_by_role("button", name="Show finding 1").click()
    expect(page.get_by_text("its remedy")).to_be_visible()
    expect(page.get_by_role("button", name="Pin 1")).to_have_attribute("aria-pressed", "true")

    page.goto(reports[1])
    expect(page.get_by_role("heading", level=1)).to_have_text("Mended 1 of 1 finding")
    expect(page.locator(".findings li")).to_contain_text("Proved on")
    expect(page.locator("svg.curve")).to_have_count(2)
    # The two views move together.
    before, after = page.get_by_role("button", name="Pin 1").all()
    expect(before).to_have_attribute("style", re.compile("left"))
    first = before.get_attribute("style")
    page.get_by_role("group", name="After, in 3D").press("Shift+ArrowLeft")
    expect(before).not_to_have_attribute("style", first)
    assert after.get_attribute("style") == before.get_attribute("style")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_heatmap_stands_in_where_there_is_no_webgl(page, reports):
    page.add_init_script(
        """const own = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind === "2d" ? own.call(this, kind) : null;
        };"""
    )
    page.goto(reports[0])
    expect(page.get_by_text("This browser has no WebGL")).to_be_visible()
    expect(page.locator("#level").get_by_role("img", name="Where the runs went")).to_be_visible()
