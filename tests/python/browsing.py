"""A page in a browser, and what a person does in the panel."""

import re

from playwright.sync_api import expect

VIEWS = [
    "",
    "overview",
    "scene",
    "playtests",
    "feedback",
    "board",
    "loops",
    "roster",
    "agents",
    "messages",
    "activity",
]


def open_panel(page, studio):
    # The page listens for events only once it has stored the token.
    with page.expect_request(re.compile("/events")):
        page.goto(studio.url)
    page.evaluate("window.isFirstLoad = true")


def visit(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
    expect(page).to_have_title(re.compile(view))


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def column(page, name):
    return page.get_by_role("region", name=name, exact=True)


def rift(studio):
    return studio.call("entity_get", entity="Rift")["vars"]["width"]
