"""The shape of the host: which crate may use which, and that no modules form a circle."""

import graphlib
import re
import tomllib
from pathlib import Path

import pytest

HOST = Path(__file__).parents[2] / "host"
CRATES = sorted(manifest.parent.name for manifest in HOST.glob("*/Cargo.toml"))

# A crate may use those listed for it, and whatever they may use. docs/architecture.md has the same table.
MAY_USE = {
    "project": [],
    "scene": ["project"],
    "results": ["scene"],
    "game": ["scene"],
    **{name: ["scene"] for name in ["sandbox", "wander", "nav", "render", "import", "external"]},
    "sim": ["game", "sandbox", "wander", "nav"],
    "godot": ["game", "external"],
    "routes": ["game", "nav"],
    "playtest": ["routes", "sandbox", "results"],
    "search": ["playtest"],
    "verify": ["search"],
    "review": ["verify"],
    "report": ["results", "game", "render"],
    "studio": ["results", "sandbox"],
    "tools": ["sim", "godot", "review", "report", "studio", "import", "external"],
    "crew": ["tools"],
    "mcp": ["tools"],
    "window": ["tools"],
    "panel": ["crew", "mcp"],
    "playcrew": ["panel", "window"],
}
ONLY_IN = {
    "wasmtime": {"sandbox"},
    "rapier3d": {"sim"},
    "wgpu": {"render"},
    "tokio": {"mcp", "panel", "playcrew"},
}


def allowed(crate):
    return {name for used in MAY_USE[crate] for name in [used, *allowed(used)]}


def dependencies(crate):
    manifest = tomllib.loads((HOST / crate / "Cargo.toml").read_text())
    tables = [manifest, *manifest.get("target", {}).values()]
    kinds = ["dependencies", "dev-dependencies", "build-dependencies"]
    return {name for table in tables for kind in kinds for name in table.get(kind, {})}


def test_the_crates_are_those_of_the_design():
    assert sorted(MAY_USE) == CRATES


@pytest.mark.parametrize("crate", CRATES)
def test_a_crate_uses_only_what_it_may(crate):
    used = dependencies(crate)
    ours = {name.removeprefix("playcrew-") for name in used if name.startswith("playcrew-")}
    assert ours - allowed(crate) == set()
    assert {name for name, homes in ONLY_IN.items() if name in used and crate not in homes} == set()


def expand(tree):
    """The paths of `a::{b, c::{d, e}}`, each as a list of names."""
    head, brace, rest = tree.partition("{")
    prefix = [name for name in re.sub(r"\s+as\s+\w+", "", head).strip().split("::") if name]
    if not brace:
        return [prefix] if prefix else []
    parts, depth = [""], 0
    for letter in rest[: rest.rindex("}")]:
        depth += {"{": 1, "}": -1}.get(letter, 0)
        parts = [*parts, ""] if letter == "," and depth == 0 else [*parts[:-1], parts[-1] + letter]
    return [prefix + path for part in parts for path in expand(part)]


USE = r"\buse\s+([^;\"]+);"


def code_of(source):
    return re.sub(r"//.*", "", source.partition("#[cfg(test)]\nmod tests")[0])


def imports_in(source):
    return [path for tree in re.findall(USE, code_of(source)) for path in expand(tree)]


def paths_in(source):
    inline = re.findall(r"\b(?:crate|super)(?:::\w+)+", re.sub(USE, "", code_of(source)))
    return imports_in(source) + [path.split("::") for path in inline]


def module_uses(sources):
    """Which module uses which of its siblings. A module stands for its submodules too."""
    imports = {module: imports_in(source) for module, source in sources.items()}

    def defining_module(module, path):
        if path[0] == "crate":
            module, path = (), path[1:]
        elif path[0] not in ("super", "self") and (*module, path[0]) not in sources:
            return None
        for name in path:
            if name == "super":
                module = module[:-1]
            elif (*module, name) in sources:
                module = (*module, name)
            elif name != "self":
                imported = [path for path in imports[module] if path[-1] == name]
                return defining_module(module, imported[0]) if imported else module
        return module

    uses = {}
    for module, source in sources.items():
        for used in {defining_module(module, path) for path in paths_in(source)} - {None}:
            # The crate's root uses every module, so none may use what the root defines.
            if used == () and module != ():
                uses.setdefault(module[:1], set()).add(())
                uses.setdefault((), set()).add(module[:1])
            fork = next((at for at, (a, b) in enumerate(zip(module, used, strict=False)) if a != b), None)
            if fork is not None:
                uses.setdefault(module[: fork + 1], set()).add(used[: fork + 1])
    return uses


def circle(sources):
    try:
        graphlib.TopologicalSorter(module_uses(sources)).prepare()
    except graphlib.CycleError as error:
        return " uses ".join("::".join(module) or "crate" for module in reversed(error.args[1]))
    return None


def test_a_circle_is_seen_through_an_export():
    sources = {(): "pub use a::A;", ("a",): "", ("a", "inner"): "use crate::{b::B};", ("b",): "use std::io;"}
    assert circle(sources) is None
    assert circle(sources | {("b",): "fn f(a: crate::A) {}"}) in ("a uses b uses a", "b uses a uses b")


@pytest.mark.parametrize("crate", CRATES)
def test_no_modules_form_a_circle(crate):
    folder = HOST / crate / "src"
    modules = {file: file.relative_to(folder).with_suffix("").parts for file in folder.rglob("*.rs")}
    sources = {
        () if parts in [("lib",), ("main",)] else parts: file.read_text() for file, parts in modules.items()
    }
    assert circle(sources) is None
