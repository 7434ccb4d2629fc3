"""The System One HTTP contract, as pure functions (WIRE-1 to WIRE-5)."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from ..core.errors import (
    InputError,
    JevAuthError,
    JevCreditError,
    JevError,
    JevFirewallError,
    JevResponseError,
    JevTooLongError,
    JevUnavailableError,
)
from ..core.text import clip, to_json
from .questions import Questions

DEFAULT_MODEL = "jev-latest"
DEFAULT_URL = "https://api.typesafe.ai/v1/systemone"

_NOT_JSON = object()
_PATH = "/v1/systemone"
_TOO_LONG_HINTS = ("max_tokens_exceeded", "context length", "context window", "context size", "too long", "too large")


class JevRequest(NamedTuple):
    """A POST that is ready to send. It is a tuple, so that it unpacks."""

    url: str
    headers: dict[str, str]
    body: bytes

    def __repr__(self) -> str:
        return f"<JevRequest of {len(self.body)} bytes>"  # the headers hold the key


def endpoint(base_url: str) -> str:
    """The URL to post to, given either a server's root or that URL itself (WIRE-1)."""
    address, mark, query = base_url.partition("?")
    return address.rstrip("/").removesuffix(_PATH) + _PATH + mark + query


def build_jev_request(
    state: Any,
    questions: Questions,
    *,
    api_key: str | None = None,
    model: str = DEFAULT_MODEL,
    base_url: str = DEFAULT_URL,
) -> JevRequest:
    """A POST for any HTTP client to send. `state` and `questions` go as given: the rules have redacted theirs.

    Raises `InputError` if they are not JSON data.

    >>> build_jev_request({}, {}, base_url="http://localhost:11434").url
    'http://localhost:11434/v1/systemone'
    """
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "jevcompact"}
    if api_key:
        headers["Authorization"] = f"Bearer {api_key}"
    try:
        body = to_json({"model": model, "state": state, "questions": questions})
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the state and questions must be JSON data: {error}") from None
    return JevRequest(endpoint(base_url), headers, body.encode("utf-8", "replace"))


def parse_jev_response(status: int, body: str | bytes) -> dict[str, Any]:
    """The reply as a dict with `answers`. Raises the `JevError` that any other status and body stand for.

    >>> parse_jev_response(200, '{"answers": {"q": {"noul": 0.9}}}')["answers"]
    {'q': {'noul': 0.9}}
    """
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = _NOT_JSON
    if not 200 <= status < 300:
        raise _failure(status, reply)
    if reply is _NOT_JSON:  # WIRE-4
        raise JevResponseError("Jev's reply is not JSON")
    if not isinstance(reply, dict) or not isinstance(reply.get("answers"), dict):
        raise JevResponseError("Jev's reply has no `answers` object")
    return reply


def _failure(status: int, reply: Any) -> JevError:
    """WIRE-5."""
    cause = clip(" ".join(_cause(reply).split()), 200)
    detail = f"(HTTP {status}: {cause})" if cause else f"(HTTP {status})"
    if status == 403 and reply is _NOT_JSON:
        return JevFirewallError(f"a firewall refused the request's content; the key is fine {detail}")
    if status in (401, 403):
        return JevAuthError(f"Jev refused the API key; check TYPESAFE_API_KEY {detail}")
    if status == 402:
        return JevCreditError(f"the Jev account has no credit {detail}")
    if status == 413 or (status == 400 and any(hint in cause.lower() for hint in _TOO_LONG_HINTS)):
        return JevTooLongError(f"the request is too long for Jev {detail}")
    if status in (408, 429) or status >= 500:
        return JevUnavailableError(f"Jev is unavailable {detail}")
    if 300 <= status < 400:
        return JevError(f"the server redirected, which is never followed; check the base URL {detail}")
    return JevError(f"Jev refused the request {detail}")


def _cause(reply: Any, depth: int = 3) -> str:
    """The server's own words. Only these fields are read, because others can echo the transcript."""
    if isinstance(reply, str):
        return reply
    if isinstance(reply, dict):
        reply = [reply.get(key) for key in ("error_type", "error", "message", "detail", "msg")]
    if not isinstance(reply, list) or not depth:
        return ""
    return ": ".join(filter(None, (_cause(part, depth - 1) for part in reply)))
