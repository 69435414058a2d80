"""A scripted model: a server on loopback that speaks OpenAI's and Anthropic's protocols, and
answers from a script. It is the one stand-in that the tests, the demo and the benchmarks use."""

import json
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agentpackage.core.data import Json


@dataclass(frozen=True)
class Request:
    """What a model is asked, in the same terms for both protocols."""

    instructions: str
    # Each with its role: user, assistant or tool.
    messages: list[tuple[str, str]]
    tools: list[str]
    max_tokens: int
    headers: Mapping[str, str]
    body: Json

    @property
    def step(self) -> int:
        """How often the model has spoken in this conversation."""
        return len(self.said_by("assistant"))

    def said_by(self, role: str) -> list[str]:
        return [text for who, text in self.messages if who == role]


@dataclass(frozen=True)
class Turn:
    text: str = ""
    # Arguments that are text are sent as they are, JSON or not.
    calls: Sequence[tuple[str, Json]] = ()
    # Tokens in and out. None leaves the figures out.
    usage: tuple[int, int] | None = (100, 20)
    # Tokens that only OpenAI's `total_tokens` counts.
    reasoning: int = 0
    is_cut: bool = False
    status: int = 200
    # The answer is held back until this is set.
    after: threading.Event | None = None


Script = Callable[[Request], Turn]


def call(tool: str, /, **arguments: Json) -> Turn:
    return Turn(calls=[(tool, arguments)])


def in_order(*turns: Turn | str) -> Script:
    """The last turn is repeated."""

    def script(request: Request) -> Turn:
        turn = turns[min(request.step, len(turns) - 1)]
        return Turn(turn) if isinstance(turn, str) else turn

    return script


@dataclass
class ScriptedModel:
    script: Script = field(default_factory=lambda: in_order("Done."))
    requests: list[Request] = field(default_factory=list)

    def __enter__(self) -> "ScriptedModel":
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def says(self, *turns: Turn | str) -> None:
        self.script = in_order(*turns)


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    model: ScriptedModel


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        # A run that is stopped or killed hangs up, perhaps in the middle of its request.
        with suppress(ConnectionError, json.JSONDecodeError):
            super().handle()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_openai = self.path.endswith("/chat/completions")
        messages = _from_openai(body) if is_openai else _from_anthropic(body)
        request = Request(
            "".join(text for role, text in messages if role == "system"),
            [(role, text) for role, text in messages if role != "system"],
            [tool.get("function", tool)["name"] for tool in body.get("tools", [])],
            body["max_tokens"],
            {name.lower(): value for name, value in self.headers.items()},
            body,
        )
        self.server.model.requests.append(request)
        turn = self.server.model.script(request)
        if turn.after:
            turn.after.wait()
        answer = (_as_openai if is_openai else _as_anthropic)(turn, body["model"])
        failure = {"error": {"message": turn.text}}
        data = json.dumps(answer if turn.status == 200 else failure).encode()
        self.send_response(turn.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


def _text(content: Json) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def _from_openai(body: Json) -> list[tuple[str, str]]:
    return [(message["role"], _text(message.get("content"))) for message in body["messages"]]


def _from_anthropic(body: Json) -> list[tuple[str, str]]:
    messages = [("system", _text(body.get("system")))]
    for message in body["messages"]:
        if message["role"] == "assistant" or isinstance(message["content"], str):
            messages.append((message["role"], _text(message["content"])))
            continue
        for part in message["content"]:
            is_result = part["type"] == "tool_result"
            messages.append(
                ("tool", _text(part["content"])) if is_result else ("user", part["text"])
            )
    return messages


def _as_openai(turn: Turn, model: str) -> Json:
    calls = [
        {
            "id": f"call_{uuid.uuid4().hex}",
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for name, a in turn.calls
    ]
    message = {"role": "assistant", "content": turn.text or None, "tool_calls": calls or None}
    reason = "length" if turn.is_cut else "tool_calls" if calls else "stop"
    usage = turn.usage and {
        "prompt_tokens": turn.usage[0],
        "completion_tokens": turn.usage[1],
        "total_tokens": sum(turn.usage) + turn.reasoning,
    }
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    head = {"id": "scripted", "object": "chat.completion", "created": 1, "model": model}
    return {**head, "choices": choices, "usage": usage}


def _as_anthropic(turn: Turn, model: str) -> Json:
    content: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
    content += (
        {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}
        for name, arguments in turn.calls
    )
    reason = "max_tokens" if turn.is_cut else "tool_use" if turn.calls else "end_turn"
    usage = dict(zip(("input_tokens", "output_tokens"), turn.usage or (0, 0), strict=True))
    head = {"id": "scripted", "type": "message", "role": "assistant", "model": model}
    return {**head, "content": content, "stop_reason": reason, "usage": usage}
