"""Prints the notices of the third-party code and fonts in the `playcrew` program.

A built game is a copy of that program, so it carries them. Run this after changing a dependency:

    python3 host/tools/notices/generate.py > host/tools/notices/third-party.txt
"""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[3]
SYSTEMS = [
    f"{processor}-{system}"
    for processor in ["x86_64", "aarch64"]
    for system in ["unknown-linux-gnu", "apple-darwin", "pc-windows-msvc"]
]
# The built-in bots, loop templates and Wander runtime are embedded in the program.
WORKSPACES = {".": SYSTEMS, "behaviors": ["wasm32-unknown-unknown"], "policies": ["wasm32-unknown-unknown"]}

NOTICE_FILE = re.compile(r"(^|/)(licen[cs]e|copying|copyright|notice)[^/]*$|^fonts/.*\.txt$", re.IGNORECASE)
NOT_LINKED = re.compile(r"^(tests|examples|benches)/|\.rs$")
ALTERNATIVE_TO_MIT = re.compile(r"^license.(apache|zlib|0bsd)", re.IGNORECASE)
COPYRIGHT_LINE = re.compile(r"^[ \t]*(Copyright (?!and |Holder|License|\[|\{).*)\n", re.MULTILINE)
START_OF_TERMS = re.compile(r"(?=^\s*(?:Permission |Redistribution |This software )|\Z)", re.MULTILINE)
HEADER = """\
Third-party notices

Playcrew contains the libraries and fonts below, though not all of them on every system. Each
section lists libraries, with their source and copyright notices, and then the text that they
share. Where a library offers a choice that includes the MIT licence, it is used under that one.
"""


def cargo(workspace, *arguments):
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT / workspace, encoding="utf-8")


def linked_packages():
    """Macros and build scripts only run in the compiler, so they are left out."""
    found = {}
    for workspace, targets in WORKSPACES.items():
        flags = ["--workspace", "--edges=normal,no-proc-macro", "--prefix=none"]
        tree = cargo(workspace, "tree", *flags, *(f"--target={target}" for target in targets))
        linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
        for package in json.loads(cargo(workspace, "metadata", "--format-version=1"))["packages"]:
            key = (package["name"], package["version"])
            if package["source"] and key in linked:
                found[key] = package
    return [found[key] for key in sorted(found)]


def standard_text(licence):
    """For a library that names its licence and does not include it."""
    if "MIT" in licence:
        return COPYRIGHT_LINE.sub("", (ROOT / "LICENSE-MIT").read_text())
    if "Apache-2.0" in licence:
        return (ROOT / "LICENSE-APACHE").read_text()
    sys.exit(f"a library has no licence file, and there is no standard text for {licence}")


def notice_texts(package):
    folder, licence = Path(package["manifest_path"]).parent, package["license"] or ""
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    paths = [path for path in paths if NOTICE_FILE.search(path) and not NOT_LINKED.search(path)]
    # Beside a LICENSE file, COPYING is a summary or an alternative that we do not take.
    if any(path.upper().startswith("LICENSE") for path in paths):
        paths = [path for path in paths if not path.endswith("COPYING")]
    if "AND" not in licence and any(re.match(r"license.mit\b", path, re.IGNORECASE) for path in paths):
        paths = [path for path in paths if not ALTERNATIVE_TO_MIT.match(path)]
    texts = [(folder / path).read_text(encoding="utf-8") for path in paths]
    return texts if any("/" not in path for path in paths) else [standard_text(licence), *texts]


def add(sections, library, text, authors=()):
    """Libraries share a section if their texts differ only in layout and copyright lines."""
    # Only the lines above the terms are moved, since later ones belong to a part of the text.
    head, terms = START_OF_TERMS.split(text, maxsplit=1)
    notices = COPYRIGHT_LINE.findall(head) if terms else []
    text = (COPYRIGHT_LINE.sub("", head) if terms else head) + terms
    if authors:
        notices += ["By " + ", ".join(re.sub(r"\s*<.*", "", author) for author in authors)]
    words = " ".join(re.findall(r"\w+", text.lower()))
    _, libraries = sections.setdefault(re.sub(r"^(the )?mit license (mit )?", "", words), (text, {}))
    libraries[library] = [notice.strip() for notice in notices]


def tidy(text):
    lines = [line.rstrip() for line in textwrap.dedent(text).splitlines()]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def notices():
    sections = {}
    rust = "The Rust standard library (https://github.com/rust-lang/rust)"
    add(sections, rust, "Copyright (c) The Rust Project Contributors\n" + standard_text("MIT"))
    for package in linked_packages():
        source = f" ({package['repository']})" if package["repository"] else ""
        texts = notice_texts(package)
        # Many libraries have no copyright line, and name their authors only in their manifest.
        authors = [] if any(map(COPYRIGHT_LINE.search, texts)) else package["authors"]
        for text in texts:
            add(sections, f"{package['name']} {package['version']}{source}", text, authors)
    parts = [HEADER]
    for text, libraries in sections.values():
        listed = "\n".join("\n    ".join([library, *lines]) for library, lines in libraries.items())
        parts.append(f"{'=' * 80}\n{listed}\n\n{tidy(text)}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    sys.stdout.buffer.write(notices().encode())
