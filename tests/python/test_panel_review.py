"""Reviews, fixes and audits in the panel."""

import base64
import json
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from browsing import open_panel, press, visit
from gapped_level import wavefront

DROP = """async ([name, data]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(data), (it) => it.charCodeAt(0))], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(page, name, data):
    page.evaluate(DROP, [name, base64.b64encode(data).decode()])
    return page.get_by_role("dialog", name="Import a level")


def test_a_dropped_level_is_reviewed_mended_and_proved(page, studio):
    for folder in ["scenes", "game.json"]:
        path = studio.folder / folder
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    open_panel(page, studio.start())
    visit(page, "Board")

    dialog = drop(page, "notes.glb", b"These are no level.")
    press(dialog, "Import and review")
    expect(dialog.get_by_role("alert")).to_contain_text(re.compile("^notes.glb"))
    assert not list(studio.folder.rglob("notes*"))

    dialog = drop(page, "Pier walk.obj", wavefront().encode())
    for label, value in [("Start", "0,0,2"), ("Goal", "0,1,-16"), ("Speed", "-6"), ("Jump height", "1.2")]:
        dialog.get_by_label(label).fill(value)
    press(dialog, "Import and review")
    expect(dialog.get_by_label("Speed")).to_have_attribute("aria-invalid", "true")
    dialog.get_by_label("Speed").fill("6")
    press(dialog, "Import and review")

    report = page.frame_locator("iframe")
    expect(report.locator(".findings h3")).to_contain_text(["Near to Far is 6 m"])
    expect(page.locator("#imported")).to_contain_text("gravity is 20")
    scene = studio.folder / "scenes/pier-walk.sky.json"
    before = scene.read_text()
    press(report, "Fix")
    expect(report.get_by_text("its remedy")).to_be_visible()
    expect(page.get_by_role("region", name="The fix")).to_contain_text("Far")
    assert scene.read_text() == before

    press(page, "Apply and prove")
    expect(report.get_by_role("heading", level=1)).to_have_text("Mended 1 of 1 finding")
    expect(report.locator(".findings li")).to_contain_text("Proved on")
    expect(report.get_by_role("group", name=re.compile("^(Before|After), in 3D"))).to_have_count(2)
    assert scene.read_text() != before

    page.get_by_role("link", name="Undo them in Activity").click()
    press(page, "Undo")
    expect(page.get_by_role("button", name="Redo")).to_be_visible()
    visit(page, "Review")
    expect(page.get_by_text("The level has changed since this review.")).to_be_visible()
    assert scene.read_text() == before and page.evaluate("window.isFirstLoad")


def test_an_upload_stays_in_its_folder_and_out_of_other_scenes(studio, tmp_path):
    scenes = {it: it.read_bytes() for it in studio.folder.glob("scenes/*")}
    studio.start()
    for name in ["../../game.json", "a/b.obj", "level.blend"]:
        assert studio.request(f"/api/import?name={name}&given=%7B%7D", "v 0 0 0")[0] in (403, 422), name
    (studio.folder / "main.obj").write_text(wavefront())
    for _ in range(2):
        studio.call("level_import", "--attach", path="main.obj", own_scene=True, start=[0, 0, 2])
    assert len(list(studio.folder.glob("scenes/*.sky.json"))) == len(scenes) + 1
    assert all(path.read_bytes() == old for path, old in scenes.items())


def test_an_audit_counts_and_its_pictures_are_of_its_findings(page, studio):
    (studio.folder / "level.obj").write_text(wavefront())
    studio.call("level_import", path="level.obj", own_scene=True, start=[0, 0, 2], goal=[0, 1, -16])
    scene = ["--scene", "scenes/level.sky.json"]
    audit = studio.command(
        "--json", *scene, "call", "playtest_audit", json.dumps({"screenshots": True}), PLAYCREW_RENDERER=""
    )
    audit = json.loads(audit.communicate()[0])
    assert [(it["run"], it["reason"]) for it in audit["screenshots"]] == [(0, "finding")]
    assert [Path(it).name for it in audit["findings"][0]["evidence"]["captures"]] == [
        "heatmap.png",
        "shot_00_r0_finding.png",
    ]

    open_panel(page, studio.start())
    visit(page, "Overview")
    expect(page.locator(".tiles")).to_contain_text(re.compile("Faults.*Unreachable goals1"))
    heatmap = page.locator("img.heatmap")
    expect(heatmap).not_to_have_js_property("naturalWidth", 0)
    marked = heatmap.evaluate(
        """(image) => {
            const pen = new OffscreenCanvas(320, 320).getContext("2d");
            pen.drawImage(image, 0, 0);
            return new Uint32Array(pen.getImageData(0, 0, 320, 320).data.buffer).includes(0xff2896ff);
        }"""
    )
    assert marked
    visit(page, "Playtests")
    expect(page.locator("#P-1")).to_contain_text("Faults 1 blocked way, 0 softlocks")


def test_a_report_takes_the_theme_and_its_replay_fits(page, studio):
    studio.call("playtest_run", runs=1, seconds=20, persona={"skill": 0})
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(studio.start().url.replace("/?", "/playtest?id=P-1&"))
    report = page.frame_locator("#report")
    expect(report.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")
    press(page, "Theme")
    expect(report.locator("body")).to_have_css("background-color", "rgb(20, 22, 27)")
    assert (
        report.locator("#replay").bounding_box()["height"] <= page.locator("#report").bounding_box()["height"]
    )


def test_the_scene_is_shown_as_play_starts_it(studio):
    def picture():
        studio.request("/scene")
        camera = "x=0&y=0&z=-20&yaw=0&pitch=80&distance=60&depth=60&width=200&height=200"
        status, _, png = studio.request(f"/viewport.png?{camera}")
        assert status == 200
        return png

    studio.start()
    first = picture()
    assert picture() == first
    studio.call("entity_update", entity="Rift", vars={"width": 0.6})
    assert picture() != first
