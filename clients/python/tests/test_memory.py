"""Who shares which notes."""

import pytest

from playcrew import PlaycrewError, connect

pytestmark = pytest.mark.anyio
SCOPES = ["agent", "team", "project", "global"]


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


async def known_to(studio, name):
    async with studio.member(name) as member:
        return [note for scope in SCOPES for note in await member.memory(scope).recall()]


async def test_each_scope_reaches_its_members(game, tmp_path):
    (tmp_path / "other").mkdir()
    async with connect(game) as studio, connect(tmp_path / "other") as elsewhere:
        await studio.studio_agent_define(id="cumulo", role="systems_designer")
        async with studio.member("cirro") as cirro:
            for scope in SCOPES:
                await cirro.memory(scope).remember(scope)
        assert await known_to(studio, "cirro") == SCOPES
        assert await known_to(studio, "cumulo") == SCOPES[1:]
        assert await known_to(studio, "stratus") == SCOPES[2:]
        assert await known_to(elsewhere, "cirro") == SCOPES[3:]
        with pytest.raises(PlaycrewError, match="a member also has"):
            studio.memory("team")


@pytest.mark.parametrize("scope", SCOPES)
async def test_notes_are_searched_and_forgotten_once_even_when_resumed(game, scope):
    async with connect(game) as studio:
        for _ in range(2):
            async with studio.workflow("notes") as run, run.member("cirro") as cirro:
                memory = cirro.memory(scope)
                for note in ("The rift is wide", "The geyser is fair", "The rift is wide", "Ask first"):
                    await memory.remember(note)
                assert await memory.recall("WIDE rift") == ["The rift is wide"]
                await memory.forget("The geyser is fair")
                with pytest.raises(PlaycrewError, match="not_found"):
                    await memory.forget("The geyser is fair")
        assert await known_to(studio, "cirro") == ["The rift is wide", "Ask first"]


async def test_more_notes_than_fit_one_reply(game):
    notes = [f"{number} {'word ' * 500}end" for number in range(16)]
    async with connect(game) as studio:
        for note in notes:
            await studio.memory().remember(note)
        assert await studio.memory().recall() == notes
