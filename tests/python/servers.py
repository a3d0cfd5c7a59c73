"""Local stand-ins for the model APIs. Each refuses a request that breaks its API's documented rules."""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"


@dataclass
class Say:
    """A reply. A call is a name with its arguments, as an object or as text that may be broken."""

    text: str = ""
    calls: list = field(default_factory=list)
    stop: str = "done"
    is_cut_short: bool = False
    output_tokens: int = 20
    # Anthropic only: calls of a model that then refused, and was replaced.
    abandoned: list = field(default_factory=list)
    # A stream stops after the first of its words, until this is set.
    held_until: threading.Event = None


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


def failure(status, kind, message="Try later.", **more):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message, **more}})


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def pieces(text):
    return re.findall(r"\s*\S+", text)


def events(*data):
    return "".join(f"data: {as_text(it)}\n\n" for it in data)


def check_tools(names, schemas):
    assert 0 < len(names) <= 128 and all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", it) for it in names)
    assert all(it["type"] == "object" and not {"anyOf", "oneOf", "allOf"} & set(it) for it in schemas)


def check_png(data):
    assert base64.b64decode(data.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")


class Server(ThreadingHTTPServer):
    """Gives `replies` in order, and then a closing line. A reply may be a function of the request."""

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.faults = list(replies), [], []
        # A fallback is a second attempt, which a budget may have no room for.
        self.has_budget = False
        self.lock, self.issued = threading.Lock(), {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.faults, self.faults

    def refusal(self, body):
        """The error for a request that is well formed, and that this server cannot take."""

    def new_id(self, prefix, bound_to=None):
        with self.lock:
            name = f"{prefix}_{len(self.issued)}"
            self.issued[name] = bound_to
        return name


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            assert self.headers["content-type"].startswith("application/json")
            assert self.headers["authorization"] == f"Bearer {KEY}"
            server.check(self.path, self.headers, body)
            with server.lock:
                server.requests.append(body)
                reply = server.refusal(body) or (server.replies or [Say("Finished.")]).pop(0)
            reply = reply(body) if callable(reply) else reply
        except (AssertionError, LookupError, ValueError) as broken:
            server.faults.append(broken)
            server.handle_error(self.request, self.client_address)
            reply = failure(400, "invalid_request_error", repr(broken))
        raw = reply if isinstance(reply, Raw) else Raw(200, server.render(reply, body), {})
        is_streamed = isinstance(reply, Say) and isinstance(raw.body, dict) and body.get("stream")
        data = as_text(server.stream(raw.body) if is_streamed else raw.body).encode()
        try:
            self.send_response(raw.status)
            for name, value in {**raw.headers, "content-length": len(data)}.items():
                self.send_header(name, value)
            self.end_headers()
            if getattr(reply, "held_until", None):
                first = data.index(b"\n\n", data.index(reply.text.split()[0].encode())) + 2
                self.wfile.write(data[:first])
                data = data[first:]
                reply.held_until.wait()
            self.wfile.write(data[:-40] if getattr(reply, "is_cut_short", False) else data)
        except ConnectionError:
            pass  # The test has ended the runner.


class Anthropic(Server):
    provider = "anthropic"

    def environment(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}"}

    def prefix(self, body, length):
        return json.dumps([body["system"], body["tools"], body["messages"][:length]])

    def check(self, path, headers, body):
        assert path == "/v1/messages" and headers["anthropic-version"] == "2026-10-21"
        assert body["stream"] and body["max_tokens"] > 0 and not {"temperature", "top_p", "top_k"} & set(body)
        assert body["thinking"] == {"type": "adaptive"} and body["output_config"] == {"effort": "high"}
        assert body.get("fallbacks") == "default" or self.has_budget and "fallbacks" not in body
        assert "server-side-fallback-2026-07-01" in headers["anthropic-beta"]
        assert 1 <= json.dumps(body).count('"cache_control"') <= 4
        check_tools([it["name"] for it in body["tools"]], [it["input_schema"] for it in body["tools"]])
        owed = []
        for place, message in enumerate(body["messages"]):
            blocks = [] if isinstance(message["content"], str) else message["content"]
            assert message["content"] and [it.get("tool_use_id") for it in blocks[: len(owed)]] == owed
            assert sum(it["type"] == "tool_result" for it in blocks) == len(owed)
            owed = [it["id"] for it in blocks if it["type"] == "tool_use"]
            if message["role"] == "assistant":
                assert any(it["type"] == "thinking" for it in blocks), "thinking was dropped"
                assert blocks[-1]["type"] != "thinking", "a turn cannot end in thinking"
            for index, block in enumerate(blocks):
                if block["type"] == "fallback":
                    assert not {"thinking", "tool_use"} & {it["type"] for it in blocks[:index]}
                elif block["type"] == "thinking":
                    assert (
                        self.issued[block["signature"]] == self.prefix(body, place)
                        and block["thinking"] == "Hm…"
                    )
                elif block["type"] == "tool_use":
                    assert isinstance(block["input"], dict)
                elif block["type"] == "text":
                    assert block["text"].strip()
                else:
                    for image in (it for it in block["content"] if it["type"] == "image"):
                        check_png(image["source"]["data"])
        assert not owed

    def render(self, say, body):
        def thinking():
            signature = self.new_id("sig", self.prefix(body, None))
            deltas = [("thinking_delta", "thinking", "Hm…"), ("signature_delta", "signature", signature)]
            return {"type": "thinking", "thinking": "", "signature": ""}, deltas

        def use(name, arguments):
            deltas = [
                ("input_json_delta", "partial_json", it) for it in re.findall(".{1,7}", as_text(arguments))
            ]
            return {"type": "tool_use", "id": self.new_id("toolu"), "name": name, "input": {}}, deltas

        blocks = [thinking(), ({"type": "text", "text": ""}, [("text_delta", "text", say.text)])]
        blocks += [use(*it) for it in say.calls]
        usage = {"input_tokens": 100, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": None}
        last = {"output_tokens": say.output_tokens}
        if say.abandoned:
            handover = {
                "type": "fallback",
                "from": {"model": body["model"]},
                "to": {"model": "claude-opus-5"},
            }
            blocks = [thinking(), *(use(*it) for it in say.abandoned), (handover, []), *blocks]
            last["iterations"] = [{"model": it, **usage, **last} for it in (body["model"], "claude-opus-5")]
        done = "tool_use" if say.calls else "end_turn"
        stop = {"done": done, "length": "max_tokens", "pause": "pause_turn"}.get(say.stop, say.stop)
        events = [
            {"type": "message_start", "message": {"model": body["model"], "usage": usage}},
            {"type": "ping"},
        ]
        for index, (block, deltas) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            for kind, key, text in deltas:
                events.append(
                    {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: text}}
                )
            events.append({"type": "content_block_stop", "index": index})
        events += [
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": last},
            {"type": "message_stop"},
        ]
        return "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events)


class Chat(Server):
    provider, model, limit = "openai", "local-model", "max_completion_tokens"

    def environment(self):
        address = f"http://127.0.0.1:{self.server_port}/v1"
        return {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": address, "OPENAI_MODEL": self.model}

    def check(self, path, headers, body):
        assert path == "/v1/chat/completions" and [it for it in body if it.startswith("max_")] == [self.limit]
        functions = [it["function"] for it in body["tools"] if it["type"] == "function"]
        check_tools([it["name"] for it in functions], [it["parameters"] for it in functions])
        owed = []
        for message in body["messages"]:
            if owed or message["role"] == "tool":
                assert message["tool_call_id"] == owed.pop(0) and isinstance(message["content"], str)
            elif isinstance(message["content"], list):
                assert message["role"] == "user"
                for image in (it for it in message["content"] if it["type"] == "image_url"):
                    check_png(image["image_url"]["url"])
            for call in message.get("tool_calls", []):
                assert isinstance(json.loads(call["function"]["arguments"]), dict)
                owed.append(call["id"])
        assert not owed

    def render(self, say, body):
        calls = [
            {
                "id": self.new_id("call"),
                "type": "function",
                "function": {"name": name, "arguments": as_text(given)},
            }
            for name, given in say.calls
        ]
        message = {"role": "assistant", "content": say.text or None, "refusal": None, "tool_calls": calls}
        stop = {"done": "tool_calls" if calls else "stop", "refusal": "content_filter"}.get(
            say.stop, say.stop
        )
        usage = {
            "prompt_tokens": 1100,
            "completion_tokens": say.output_tokens,
            "prompt_tokens_details": {"cached_tokens": 1000},
        }
        return {"choices": [{"message": message, "finish_reason": stop}], "usage": usage}

    def stream(self, whole):
        (choice,) = whole["choices"]
        deltas = [{"role": "assistant", "content": it} for it in pieces(choice["message"]["content"] or "")]
        for index, call in enumerate(choice["message"]["tool_calls"]):
            parts = [{**call, "function": {**call["function"], "arguments": ""}}]
            parts += [{"function": {"arguments": it}} for it in pieces(call["function"]["arguments"])]
            deltas += [{"tool_calls": [{"index": index, **it}]} for it in parts]
        chunks = [{"choices": [{"delta": it, "finish_reason": None}]} for it in deltas]
        chunks.append({"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]})
        return events(*chunks, {"choices": [], "usage": whole["usage"]}, "[DONE]")


class Local(Chat):
    """A model that reads only text, and has a context of so many tokens."""

    context = 1_000_000

    def prompt_tokens(self, body):
        return len(json.dumps([body["messages"], body["tools"]])) // 4

    def has_images(self, body):
        return '"image_url"' in json.dumps(body["messages"])

    def render(self, say, body):
        usage = {"prompt_tokens": min(self.context, self.prompt_tokens(body)), "completion_tokens": 20}
        return {**super().render(say, body), "usage": usage}


class LlamaCpp(Local):
    provider = "llamacpp"

    def refusal(self, body):
        return self.has_images(body) and failure(500, "server_error", "image input is not supported")


class Ollama(Local):
    """It cuts a prompt down to its context, and only its count of tokens shows that."""

    provider, limit, context = "ollama", "max_tokens", 4096

    def refusal(self, body):
        said = "this model is missing data required for image input"
        return self.has_images(body) and failure(500, "api_error", said)


class Vllm(Local):
    provider = "vllm"

    def refusal(self, body):
        if self.prompt_tokens(body) + body[self.limit] > self.context:
            return failure(400, "BadRequestError", f"This model's maximum context length is {self.context}.")
        return self.has_images(body) and failure(400, "BadRequestError", "It is not a multimodal model")


class Responses(Chat):
    model = "gpt-6-astra"

    def check(self, path, headers, body):
        if self.model != Responses.model and path == "/v1/chat/completions":
            return
        assert path == "/v1/responses" and body["store"] is False and body["instructions"]
        assert all(it["type"] == "function" and it["strict"] is False for it in body["tools"])
        check_tools([it["name"] for it in body["tools"]], [it["parameters"] for it in body["tools"]])
        owed, reasoned = [], set()
        for item in body["input"]:
            if item.get("type") == "reasoning":
                reasoned.add(item["encrypted_content"])
            elif item.get("type") == "function_call":
                assert self.issued[item["call_id"]] in reasoned, "reasoning was dropped"
                owed.append(item["call_id"])
            elif item.get("type") == "function_call_output":
                assert item["call_id"] == owed.pop(0) and isinstance(item["output"], str)
            elif item["role"] == "user":
                assert not owed
                for image in (it for it in item["content"] if "image_url" in it):
                    check_png(image["image_url"])
        assert not owed

    def render(self, say, body):
        thought = self.new_id("rs")
        part = (
            {"type": "refusal", "refusal": "No."}
            if say.stop == "refusal"
            else {"type": "output_text", "text": say.text}
        )
        output = [
            {"type": "reasoning", "encrypted_content": thought},
            {"type": "message", "role": "assistant", "content": [part]},
        ]
        for name, given in say.calls:
            call = {"call_id": self.new_id("call", thought), "name": name, "arguments": as_text(given)}
            output.append({"type": "function_call", **call})
        usage = {
            "input_tokens": 1100,
            "output_tokens": say.output_tokens,
            "input_tokens_details": {"cached_tokens": 1000},
        }
        if say.stop == "length":
            return {
                "status": "incomplete",
                "incomplete_details": {"reason": "max_output_tokens"},
                "output": output,
                "usage": usage,
            }
        return {
            "status": "completed" if say.stop in ("done", "refusal") else say.stop,
            "output": output,
            "usage": usage,
        }

    def stream(self, whole):
        words = pieces(whole["output"][1]["content"][0]["text"])
        deltas = [{"type": "response.output_text.delta", "delta": it} for it in words]
        return events(*deltas, {"type": f"response.{whole['status']}", "response": whole})
