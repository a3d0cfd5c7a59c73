"""A project that `playcrew serve` is serving, and a browser to look at it with."""

import http.client
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from conftest import PLAYCREW, playcrew
from crew import OUTSIDE

# Long enough for a debug build on a busy machine. No test measures time.
PATIENCE = 120
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Served:
    def __init__(self, folder, example="cinder_run"):
        self.folder, self.process = folder / "game", None
        self.environment = {**OUTSIDE, "XDG_DATA_HOME": str(folder / "data")}
        playcrew(self.folder, "init", str(self.folder), "--example", example)

    def start(self, *flags, **environment):
        self.process = self.command("serve", *flags, stderr=subprocess.DEVNULL, **environment)
        self.url = self.process.stdout.readline().strip()
        address = urlsplit(self.url)
        self.port, self.token = address.port, address.query.removeprefix("token=")
        self.origin = f"http://{address.netloc}"
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def command(self, *arguments, stderr=subprocess.PIPE, **environment):
        command = [PLAYCREW, "--project", str(self.folder), *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": stderr}
        return subprocess.Popen(command, env={**self.environment, **environment}, text=True, **pipes)

    def call(self, tool, *flags, **arguments):
        return playcrew(self.folder, "call", tool, json.dumps(arguments), *flags)

    def request(self, path, body=None, **headers):
        """The status, headers and body. A header that is `None` is left out."""
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        headers = {name: value for name, value in {**usual, **headers}.items() if value is not None}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode(errors="replace")

    def act(self, action, **arguments):
        status, _, body = self.request("/api/panel", {"do": action, **arguments})
        assert status == 200, body

    def wait_for(self, path, text, is_there=True):
        """The page, once it has the text."""
        deadline = time.monotonic() + PATIENCE
        while (text in (page := self.request(path)[2])) != is_there:
            assert time.monotonic() < deadline, re.sub("<[^>]*>", " ", page)[-2000:]
            time.sleep(0.05)
        return page


@contextmanager
def open_browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in CHROMIUM"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)
