import json

import pytest

from conftest import playcrew
from crew import Crew, task
from servers import KEY, Anthropic, Chat, LlamaCpp, Ollama, Raw, Responses, Say, Vllm, failure

every_api = pytest.mark.parametrize("api", [Anthropic, Chat, Responses])


@every_api
def test_through_every_fault_each_call_runs_once(tmp_path, api):
    crew = Crew(tmp_path)
    replies = [
        failure(429, "rate_limit_error"),
        failure(529, "overloaded_error"),
        Say("One.", [task("one"), ("playtest_run", {"seconds": 5})]),
        Say("", [task("lost with its stream")], is_cut_short=True),
        Raw(200, 'data: {"type": "message_st'),
        Say("", [task("whole, in a cut reply"), ("studio_task_create", '{"title": "tw')], stop="length"),
        Say("", [("studio_task_create", "{title: broken}"), task("two"), ("no_such_tool", "")]),
        Say(
            "",
            [("studio_loop_stop", {"loop": "work"}), ("studio_task_create", {"title": "x", "as": "nimbus"})],
        ),
        Say("So far, so", stop="length"),
        Say("All done."),
    ]
    with api(*replies) as server:
        log = crew.run(server)
    assert crew.tasks() == ["one", "two"] and crew.reports() == {"cirro": "All done."}
    last = json.dumps(server.requests[-1])
    assert all(it in last for it in ["INVALID_JSON", "Send it again", "image/png", "may not act as nimbus"])
    assert "lost with" not in last and "studio_loop_stop" not in json.dumps(server.requests[0]["tools"])
    usage = crew.read("studio/usage.json")["agents"]["cirro"]
    # Two attempts broke off after they had begun. The two that were turned away used nothing.
    assert usage["requests"] == 8 and usage["input_tokens"] > 700 and usage["output_tokens"] > 120
    total = sum(usage[f"{it}_tokens"] for it in ["input", "cache_read", "output"])
    assert f"{total} tokens" in log and "trying again" in log


@every_api
def test_a_refusal_runs_nothing(tmp_path, api):
    crew = Crew(tmp_path)
    with api(Say("Half a thought", [task("refused")], stop="refusal")) as server:
        crew.run(server)
    assert crew.tasks() == [] and "refused" in crew.reports()["cirro"] and len(server.requests) == 1
    assert not any(b"Half a thought" in it for it in crew.files().values())


@every_api
def test_a_final_error_is_not_retried_and_the_loop_resumes(tmp_path, api):
    crew = Crew(tmp_path)
    spent = failure(429, "insufficient_quota", details={"error_code": "enforced_spend_limit_reached"})
    echo = failure(401, "authentication_error", f"The key {KEY} is wrong.")
    with api(
        Say(f"My key is {KEY}", [task("one")]), echo, spent, Say("", [task("odd")], stop="sunspots")
    ) as server:
        logs = [crew.run(server, code=1) for _ in range(3)] + [crew.run(server)]
    assert "HTTP 401" in logs[0] and "HTTP 429" in logs[1] and "sunspots" in logs[2]
    assert crew.tasks() == ["one"] and crew.state()["status"] == "done" and len(server.requests) == 5
    assert KEY not in "".join(logs) and not any(KEY.encode() in it for it in crew.files().values())


def test_a_pause_is_resumed_and_a_fallback_drops_what_came_before(tmp_path):
    crew = Crew(tmp_path)
    broken = Raw(200, 'event: error\ndata: {"type": "error", "error": {"message": "Overloaded"}}\n\n')
    with Anthropic(
        Say("Wait.", stop="pause"), broken, Say("", [task("kept")], abandoned=[task("dropped")])
    ) as server:
        crew.run(server)
    assert server.requests[1]["messages"][-1]["role"] == "assistant" and crew.tasks() == ["kept"]
    # Three attempts at the price of Opus 5.5, and one at that of Opus 5.
    usage = crew.read("studio/usage.json")["agents"]["cirro"]
    # The broken one reported nothing, so what it used is the host's guess.
    guessed = (usage["input_tokens"] - 400) * 4e-6 + (usage["output_tokens"] - 80) * 20e-6
    assert guessed > 0 and usage["cost_usd"] == pytest.approx(3 * 0.001 + 0.0015 + guessed, abs=1e-5)


@pytest.mark.parametrize("is_the_loops", [False, True])
@pytest.mark.parametrize("api", [Anthropic, Chat])
def test_a_model_that_uses_all_that_it_may_stays_within_the_budget(tmp_path, api, is_the_loops):
    budget, charged = 150_000, []

    def greedy(request):
        limit = request.get("max_tokens") or request["max_completion_tokens"]
        charged.append(limit + 1100)
        return Say("", [task("more")], output_tokens=limit)

    crew = Crew(tmp_path, ["cirro", "stratus"], **({"token_budget": budget} if is_the_loops else {}))
    with api(*[greedy] * 100) as server:
        server.has_budget = True
        crew.run(server, "--tools", "core", *([] if is_the_loops else ["--budget-tokens", str(budget // 2)]))
    assert budget / 2 < sum(charged) <= budget
    assert all("budget" in it for it in crew.reports().values())


@every_api
def test_attempts_that_break_off_count_against_a_budget(tmp_path, api):
    crew = Crew(tmp_path)
    with api(*[Say("word " * 8000, is_cut_short=True)] * 6) as server:
        server.has_budget = True
        crew.run(server, "--tools", "core", "--budget-tokens", "45000")
    assert 0 < len(server.requests) < 6 and "45000 tokens" in crew.reports()["cirro"]


def test_a_full_context_begins_a_new_conversation(tmp_path):
    crew = Crew(tmp_path)
    with Anthropic(Say("", [task("one")]), Say(stop="model_context_window_exceeded")) as server:
        crew.run(server)
    [opening] = server.requests[2]["messages"]
    assert "Do not repeat" in opening["content"] and "studio_task_create" in opening["content"]


def test_a_model_that_refuses_chat_is_asked_through_responses(tmp_path):
    crew = Crew(tmp_path)
    with Responses(
        failure(400, "invalid_request_error", param="reasoning_effort"), Say("", [task("one")])
    ) as server:
        server.model = "gpt-7"
        crew.run(server)
    assert ["input" in it for it in server.requests] == [False, True, True] and crew.tasks() == ["one"]


def test_a_loose_local_server_is_understood(tmp_path):
    crew = Crew(tmp_path)
    calls = [{"function": {"name": "studio_task_create", "arguments": {"title": "one"}}}]
    calls += [{"function": {"name": "playtest_run", "arguments": ""}}]
    loose = Raw(
        200, {"choices": [{"message": {"content": None, "tool_calls": calls}, "finish_reason": "stop"}]}
    )
    with Chat(Raw(503, {"error": "Loading"}), loose) as server:
        crew.run(server, "--tools", "core", OPENAI_VISION="0")
    assert crew.tasks() == ["one"] and "image/png" not in json.dumps(server.requests[-1])
    assert len(server.requests[0]["tools"]) < 40


@pytest.mark.parametrize("api", [LlamaCpp, Ollama, Vllm])
def test_a_model_that_reads_only_text_goes_on_without_images(tmp_path, api):
    crew = Crew(tmp_path)
    with api(Say("", [("playtest_run", {"runs": 1})]), Say("", [task("one")])) as server:
        server.context = 100_000
        log = crew.run(server)
    assert crew.tasks() == ["one"] and "takes no images" in log
    assert [server.has_images(it) for it in server.requests] == [False, True, False, False]


def test_a_shorter_reply_is_asked_for_when_the_context_has_no_room(tmp_path):
    crew = Crew(tmp_path)
    with Vllm(Say("", [task("one")])) as server:
        server.context = 16_384
        crew.run(server, "--tools", "core")
    assert crew.tasks() == ["one"]


@pytest.mark.parametrize("api", [Ollama, Vllm])
def test_a_context_that_cannot_hold_the_assignment_is_an_error_and_nothing_runs(tmp_path, api):
    crew = Crew(tmp_path)
    with api(Say("", [task("from half a prompt")])) as server:
        server.context = 4096
        assert "OLLAMA_CONTEXT_LENGTH" in crew.run(server, "--tools", "core", code=1)
    assert crew.tasks() == []


def test_a_turn_that_was_cut_off_while_thinking_is_not_sent_back(tmp_path):
    crew = Crew(tmp_path)
    with Anthropic(Say(stop="length"), Say("", [task("one")])) as server:
        crew.run(server)
    assert crew.tasks() == ["one"]


def test_a_redirect_is_not_followed(tmp_path):
    with Chat() as other, Chat(Raw(307, "", {"location": other.environment()["OPENAI_BASE_URL"]})) as server:
        assert "HTTP 307" in Crew(tmp_path).run(server, code=1)
    assert not other.requests


@pytest.mark.parametrize(
    ("provider", "variable"), [("anthropic", "ANTHROPIC_API_KEY"), ("openai", "OPENAI_API_KEY")]
)
def test_a_missing_key_is_named(tmp_path, provider, variable):
    log = Crew(tmp_path).run(None, "--provider", provider, code=1)
    assert variable in log and "--provider builtin" in log


def test_a_child_process_gets_no_key(tmp_path):
    crew, cargo = Crew(tmp_path / "game"), tmp_path / "cargo"
    cargo.write_text(f"#!/bin/sh\nenv > {tmp_path}/seen\nexit 1\n")
    cargo.chmod(0o755)
    playcrew(crew.folder, "component", "new", "behavior", "spinner")
    with Anthropic(Say("", [("native_build", {"name": "spinner"})])) as server:
        crew.run(server, "--yes", CARGO=str(cargo), OPENAI_API_KEY=KEY)
    seen = (tmp_path / "seen").read_text()
    assert "ANTHROPIC_BASE_URL" in seen and KEY not in seen
