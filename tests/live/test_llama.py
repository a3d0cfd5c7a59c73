"""So small a model makes no useful plan. This shows that the runner works with a real server."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from crew import Crew


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [os.environ["LLAMA_SERVER"], "-m", os.environ["LLAMA_MODEL"], "--port", str(port), "-c", "8192"]
    command += ["--jinja", "--chat-template-file", str(Path(__file__).with_name("tools.jinja"))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None, "llama-server has ended"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def is_ready(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status == 200
    except OSError:
        return False


def test_a_real_model_makes_tool_calls(tmp_path, address):
    crew = Crew(tmp_path)
    example = (
        '<tool_call>\n{"name": "studio_task_create", "arguments": {"title": "Paint the door"}}\n</tool_call>'
    )
    instruction = (
        f"To create the task Paint the door, you would write:\n{example}\n"
        "Now create the task Widen the bridge."
    )
    stage = {"id": "plan", "assignees": ["cirro"], "instruction": instruction}
    crew.call("studio_loop_define", name="work", stages=[stage])
    crew.call("studio_agent_define", id="cirro", max_rounds=2)
    extra = {
        "tool_choice": "required",
        "temperature": 0,
        "max_completion_tokens": 200,
        # Left alone, this model repeats its call until the output limit, and no call of such a reply is run.
        "stop": ["</tool_call>"],
    }
    flags = ["--provider", "llamacpp", "--model", "smollm2", "--tools", "core"]
    print(
        crew.run(
            None, *flags, OPENAI_BASE_URL=address, OPENAI_VISION="0", OPENAI_EXTRA_BODY=json.dumps(extra)
        )
    )

    [transcript] = tmp_path.glob(".playcrew/transcripts/work/*/*.jsonl")
    entries = [json.loads(it) for it in transcript.read_text().splitlines()]
    assert any(it["type"] == "result" and not it["is_error"] for it in entries)
    assert "Widen the bridge" in crew.tasks()
    usage = crew.read("studio/usage.json")["agents"]["cirro"]
    assert usage["requests"] == 2 and usage["output_tokens"] > 0 and usage["tool_calls"] > 0
