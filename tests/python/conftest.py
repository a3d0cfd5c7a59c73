import json
import os
import re
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

PLAYCREW = os.environ["PLAYCREW"]
NO_SCREENSHOTS = {"PLAYCREW_RENDERER": "none"}
os.environ.update(NO_SCREENSHOTS)


def playcrew(project, *arguments):
    command = [PLAYCREW, "--project", str(project), "--json", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def connect(project, mode="auto", *flags, name="tester", **options):
    server = StdioServerParameters(
        command=PLAYCREW, args=["mcp", "--project", str(project), *flags], env=NO_SCREENSHOTS
    )
    return Client(server, client_info=Implementation(name=name, version="1"), mode=mode, **options)


async def call(client, tool, arguments=None):
    """The reply's JSON, read from its text as some clients must."""
    result = await client.call_tool(tool, arguments or {})
    text = result.content[0].text
    assert not result.is_error, f"{tool}: {text}"
    assert len(text) <= 20_000
    data = json.loads(text.rsplit("\n", 1)[1]) if text.endswith("}") else None
    assert result.structured_content == (data if len(result.content) == 1 else None)
    return data


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["legacy", "auto"], ids=["handshake", "stateless"])
def era(request):
    return request.param


@pytest.fixture
def starter(tmp_path):
    playcrew(tmp_path / "game", "init")
    return tmp_path / "game"


@pytest.fixture
def studio(tmp_path):
    """The example game, ready to be served."""
    from served import Served

    served = Served(tmp_path)
    yield served
    served.stop()


@pytest.fixture(scope="module")
def browser():
    from served import open_browser

    with open_browser() as it:
        yield it


@pytest.fixture
def page(browser):
    from served import PATIENCE

    context = browser.new_context(viewport={"width": 1366, "height": 800})
    page, faults = context.new_page(), []
    page.set_default_timeout(PATIENCE * 1000)
    page.on("pageerror", lambda it: faults.append(it))
    page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
    page.on("request", lambda it: re.match(r"http://127\.0\.0\.1:|data:", it.url) or faults.append(it.url))
    yield page
    context.close()
    assert not faults
