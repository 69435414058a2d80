"""Requests to a platform, which is trusted with the key and with nothing else.

Redirects are never followed, answers are capped in size and time, and an answer that repeats the
key is scrubbed. What no caller can act on (no answer, 401, 429, 5xx) is raised as PlatformError.
"""

import asyncio
import json
import math
import os
import re
import ssl
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, unquote, urlencode

import aiohttp
from yarl import URL

from agentpackage import __version__
from agentpackage.core import tracing
from agentpackage.core.data import MAX_DEPTH, Json, at, loads, objects
from agentpackage.core.interfaces import (
    ChangedError,
    Origin,
    PlatformError,
    Runnable,
    UnauthorizedError,
)
from agentpackage.core.text import line
from agentpackage.transport.budget import Budget
from agentpackage.transport.proxy import proxy_for
from agentpackage.transport.secrets import certificates_in, key_from

# A page of 100 large definitions fits; an endless answer does not.
MAX_ANSWER_BYTES = 32 * 2**20
# A larger answer is decoded off the event loop.
LARGE_BYTES = 256 * 2**10
# An answer wraps a document, so it may be deeper than one. We must be able to stop it.
DEEPEST_ANSWER = 3 * MAX_DEPTH
TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=5)
# For a 429 that does not say how long.
DEFAULT_PAUSE = 1.0
# A Retry-After above this is not a wait, but a Unix time: in seconds, or else in milliseconds.
EARLIEST_TIME = 10**9
PLATFORM_HEADER, RUNNABLE_HEADER = "Agentpackage-Platform", "Agentpackage-Runnable"
KPIS_HEADER = "Agentpackage-Kpis"
# An ETag that starts so offers conditional writes. Any web server may add one that does not.
ETAG_PREFIX = "agent-"
# These tell our own platform whose share an agent uses, and where a write comes from. No vendor is
# sent them. Any text in them is percent-encoded.
TEAM_HEADER = "Agentpackage-Team"
REVISION_HEADER, COMMIT_HEADER = "Agentpackage-Revision", "Agentpackage-Commit"
# For whom a key with the scope people.delegate acts, and that person's role as a reviewer.
PERSON_HEADER, ROLE_HEADER = "Agentpackage-Person", "Agentpackage-Reviewer-Role"
MESSAGE_KEYS = ("message", "detail", "description", "title", "error")


class Key(Protocol):
    async def read(self, *, fresh: bool = False) -> str: ...


@dataclass(frozen=True)
class FixedKey:
    token: str = field(repr=False)

    async def read(self, *, fresh: bool = False) -> str:
        return self.token


@dataclass(frozen=True)
class FileKey:
    file: Path

    async def read(self, *, fresh: bool = False) -> str:
        try:
            return key_from(self.file.read_bytes())
        except (OSError, ValueError) as error:
            raise UnauthorizedError(f"the key's file cannot be used: {error}") from None


@dataclass(frozen=True)
class Answer:
    status: int
    body: Json  # None if it is not JSON
    is_html: bool = False
    request: str = ""  # its method and path
    text: str = ""  # the start of a body that is neither JSON nor a web page
    etag: str | None = None
    # These three are the embedded platform's own headers.
    is_embedded: bool = False
    runnable: Runnable | None = None
    kpis: Mapping[str, float] | None = None

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300 and not self.is_refusal_in_disguise

    @property
    def is_refusal_in_disguise(self) -> bool:
        """Some APIs, and some gateways, answer 200 and put the failure in the body."""
        body = self.body if isinstance(self.body, dict) else {}
        verdict = body.get("success", body.get("ok"))
        has_failed = verdict is False or (
            verdict is None and bool(body.get("error") or body.get("errors"))
        )
        return 200 <= self.status < 300 and has_failed

    @property
    def is_outside_key(self) -> bool:
        """A "not found" that only says that the key may not see such an agent."""
        return at(self.body, "error.details.outsideKey") is True

    @property
    def message(self) -> str:
        """What the platform, or a gateway before it, has to say."""
        texts = (o.get(key) for key in MESSAGE_KEYS for _, o in objects(self.body))
        return line(next((text for text in texts if isinstance(text, str)), self.text).strip(), 200)


class AnswerTooLargeError(PlatformError):
    pass


class _LostAnswerError(PlatformError):
    """The connection broke. The request may have taken effect."""


def open_session(ca_bundle: str | None = None) -> aiohttp.ClientSession:
    """With `ca_bundle`, only those authorities are trusted."""
    verify = ssl.create_default_context(cadata=certificates_in(ca_bundle)) if ca_bundle else True
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=verify),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"agentpackage/{__version__}", "Accept": "application/json"},
        timeout=TIMEOUT,
    )


def segment(text: str) -> str:
    """Users' text as exactly one segment of a path."""
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")


@dataclass(frozen=True)
class Http:
    session: aiohttp.ClientSession
    url: str
    key: Key
    budget: Budget
    urgent: bool = False
    before_write: Callable[[], None] = lambda: None
    after_request: Callable[[str, str], None] = lambda _method, _status: None
    # For what a client reads once and keeps. Whoever owns it decides when to empty it.
    memory: dict[str, Json] = field(default_factory=dict)
    # A read waits out a pause of up to this many seconds, and fails at once on a longer one.
    patience: float = math.inf
    # The namespace whose share of the budget it spends.
    share: str = ""
    # Whether nothing waits for the answer, so that one from `memory` will do.
    is_routine: bool = False
    origin: Origin | None = None
    # Sent with each request.
    headers: Mapping[str, str] = field(default_factory=dict)

    async def get(self, path: str, **query: str | Sequence[str]) -> Answer:
        if self.budget.paused_for > self.patience:
            raise self._paused()
        await self.budget.resumed()
        return await self._authorized(
            "GET", f"{path}?{urlencode(query, doseq=True)}" if query else path, None
        )

    async def post(
        self, path: str, body: Json, etag: str | None = None, *, idempotency_key: bool = False
    ) -> Answer:
        """With an `etag`, it raises ChangedError if the agent is no longer as it was read."""
        data = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        headers = {"Content-Type": "application/json"} | ({"If-Match": etag} if etag else {})
        if etag:
            origin = self.origin or Origin()
            ours = {
                TEAM_HEADER: self.share,
                REVISION_HEADER: origin.revision,
                COMMIT_HEADER: origin.commit,
            }
            headers |= {name: quote(str(value)) for name, value in ours.items() if value}
        if idempotency_key:
            # A new key for each write: one made from the content would replay a stale answer
            # after the write has been undone. Only the retry below sends it again.
            headers["Idempotency-Key"] = str(uuid.uuid4())
            with suppress(_LostAnswerError):
                return await self._authorized("POST", path, data, headers)
        return await self._authorized("POST", path, data, headers)

    async def is_embedded(self, path: str) -> bool:
        """Whether it is our own platform, by its answer at a path that every platform has."""
        if PLATFORM_HEADER not in self.memory:
            answer = await self.get(path)
            if not (answer.is_embedded or answer.ok):
                raise self.unexpected(answer)
            self.memory[PLATFORM_HEADER] = answer.is_embedded
        return bool(self.memory[PLATFORM_HEADER])

    async def _authorized(
        self, method: str, path: str, data: bytes | None, headers: Mapping[str, str] = {}
    ) -> Answer:
        key = await self.key.read()
        with tracing.request(method, f"{self.url}/{path}") as span:
            answer = await self._send(method, path, data, headers, key)
            if answer.status == 401 and (rotated := await self.key.read(fresh=True)) != key:
                answer = await self._send(method, path, data, headers, rotated)
            span["http.response.status_code"] = answer.status
        if answer.status == 401:
            raise UnauthorizedError(f"{self.url} does not accept the key (HTTP 401)")
        if 300 <= answer.status < 400:
            raise PlatformError(f"{self.url} redirects, and a key never follows a redirect")
        if answer.status == HTTPStatus.PRECONDITION_FAILED and "If-Match" in headers:
            raise ChangedError("the agent was changed on the platform just before the write")
        if answer.status in (408, 429) or answer.status >= 500:
            raise self.unexpected(answer)
        return answer

    def unexpected(self, answer: Answer) -> PlatformError:
        """For an answer that the caller has no use for."""
        if answer.status == HTTPStatus.FORBIDDEN:
            return UnauthorizedError(f"{self.url} does not let this key do that (HTTP 403)")
        if answer.ok:
            return PlatformError(f"{self.url} answered with something other than its API's JSON")
        said = f": {answer.message.removesuffix('.')}" if answer.message else ""
        pause = f", and {self._pause}" if self.budget.paused_for > self.patience else ""
        request = f" to {answer.request}" if answer.request else ""
        return PlatformError(f"{self.url} answered HTTP {answer.status}{request}{said}{pause}")

    def _paused(self) -> PlatformError:
        return PlatformError(f"{self.url} {self._pause}")

    @property
    def _pause(self) -> str:
        return f"asked for a pause, which ends at {self.budget.resumes_at:%H:%M:%S} UTC"

    async def _send(
        self, method: str, path: str, data: bytes | None, headers: Mapping[str, str], key: str
    ) -> Answer:
        if not re.fullmatch(r"[!-~]+", key):
            raise UnauthorizedError("the key is empty, or holds characters that a header cannot")
        await self.budget.spend(urgent=self.urgent, share=self.share)
        if data is not None:
            if self.budget.paused_for:
                # Waiting here would apply a plan that was made from an old observation.
                raise self._paused()
            self.before_write()
        status = "error"
        try:
            async with self.session.request(
                method,
                URL(f"{URL(self.url.rstrip('/'))}/{path}", encoded=True),
                data=data,
                headers={**self.headers, **headers, "Authorization": f"Bearer {key}"},
                allow_redirects=False,
                proxy=_proxy(self.url),
            ) as response:
                status = str(response.status)
                if response.status in (429, 503):
                    self.budget.pause(_retry_after(response))
                body = await self._read(response)
        except TimeoutError:
            raise PlatformError(f"{self.url} did not answer in time") from None
        except aiohttp.ClientHttpProxyError as error:
            raise PlatformError(f"the proxy answered HTTP {error.status} for {self.url}") from None
        except aiohttp.ClientProxyConnectionError as error:
            raise PlatformError(f"cannot reach the proxy for {self.url}: {_cause(error)}") from None
        except aiohttp.ClientConnectorError as error:
            raise PlatformError(f"cannot reach {self.url}: {_cause(error)}") from None
        except aiohttp.ClientError:
            raise _LostAnswerError(f"{self.url} broke off its answer") from None
        finally:
            self.after_request(method, status)
        decode = partial(_answer, response, body, f"{method} /{path.partition('?')[0]}", key)
        return await asyncio.to_thread(decode) if len(body) > LARGE_BYTES else decode()

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        try:
            await response.content.readexactly(MAX_ANSWER_BYTES + 1)
        except asyncio.IncompleteReadError as ended:
            return ended.partial
        raise AnswerTooLargeError(f"{self.url} sent more than {MAX_ANSWER_BYTES >> 20} MiB")


def _proxy(url: str) -> URL | None:
    """Plain HTTP never goes through one, where the key could be read."""
    try:
        return proxy_for(url) if url.startswith("https:") else None
    except ValueError as error:
        raise PlatformError(str(error)) from None


def _answer(response: aiohttp.ClientResponse, body: bytes, request: str, key: str) -> Answer:
    is_html = response.content_type == "text/html"
    try:
        answer = Answer(response.status, loads(body, deepest=DEEPEST_ANSWER), is_html, request)
    except ValueError:
        text = "" if is_html else _scrub(body.decode(errors="replace"), key)[:1000]
        return Answer(response.status, None, is_html, request, text)
    # A proxy that compresses an answer marks its tag as weak.
    etag = re.fullmatch(rf'(?:W/)?("{ETAG_PREFIX}[\w-]+")', response.headers.get("ETag", ""), re.A)
    content = answer.body if answer.ok else _scrub(answer.body, key)
    return replace(
        answer,
        body=content,
        etag=etag[1] if etag else None,
        is_embedded=PLATFORM_HEADER in response.headers,
        runnable=_runnable(response.headers.get(RUNNABLE_HEADER, "")),
        kpis=_kpis(response.headers[KPIS_HEADER]) if KPIS_HEADER in response.headers else None,
    )


def _runnable(header: str) -> Runnable | None:
    found = re.fullmatch(r"(True|False) ([A-Za-z]{1,50}) (.*)", unquote(header), re.S)
    return Runnable(found[1] == "True", found[2], line(found[3])) if found else None


def _kpis(header: str) -> dict[str, float]:
    pairs = re.findall(r"([a-z_]+)=([0-9]{1,12}\.[0-9]+)", header)
    return {metric: float(value) for metric, value in pairs}


def _scrub(value: Json, secret: str) -> Json:
    if isinstance(value, dict):
        return {name: _scrub(child, secret) for name, child in value.items()}
    if isinstance(value, list):
        return [_scrub(child, secret) for child in value]
    return value.replace(secret, "[key]") if isinstance(value, str) else value


def _cause(error: aiohttp.ClientConnectorError) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        detail = getattr(error.certificate_error, "verify_message", "unknown reason")
        return f"its certificate is not trusted ({detail}); a private CA goes in caBundle"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name does not resolve"
    return os.strerror(error.errno).lower() if error.errno else "the connection failed"


def _retry_after(response: aiohttp.ClientResponse) -> float:
    value = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        number = float(value)
        if number < EARLIEST_TIME:
            return number
        return (number / 1000 if number > EARLIEST_TIME * 1000 else number) - time.time()
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return DEFAULT_PAUSE if response.status == 429 else 0.0
