import json
import os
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
