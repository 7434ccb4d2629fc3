"""The HTTP client: the only module that imports `requests`, and only once it is asked something.

Its other slow imports wait too, so that offline use does not pay for them.
"""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..core.errors import InvalidOption, JevAuthError, JevError, JevUnavailableError
from ..core.options import check_count, check_number, check_text
from .exchange import Exchange, Reply
from .log import log
from .pool import called_off
from .questions import Questions
from .redaction import REDACTED
from .wire import DEFAULT_MODEL, DEFAULT_URL, JevRequest, build_jev_request, endpoint, parse_jev_response

if TYPE_CHECKING:
    import requests

DEFAULT_TIMEOUT = 10.0

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 5.0
_WATCH_SECONDS = 0.02  # how often a waiting request looks at the clock, and whether it is still wanted
_SHORTEST_REAL_KEY = 8  # a shorter one, such as "1", would match parts of an honest reply
_SESSION_LOCK = threading.Lock()


class JevClient:
    """An asker for Jev or any System One server. Blank or missing arguments come from the environment.

    Args:
        api_key: By default `TYPESAFE_API_KEY`. Optional for any server but TypeSafe's own.
        model: By default `TYPESAFE_DEFAULT_MODEL`, or `jev-latest`.
        base_url: A server's root, or its whole `/v1/systemone` URL. By default `TYPESAFE_BASE_URL`, or TypeSafe's.
        session: A `requests.Session`, for proxies and private CAs. The caller closes it.
        timeout: Seconds for connecting, and for each read.
        deadline: Seconds for one whole `ask`, with its retries. By default three timeouts.
        retries: How often a request is sent again when the server is unavailable.

    Raises:
        InvalidOption: An argument has the wrong type or is out of range.

    Example:
        with JevClient() as jev:
            result = compact(messages, jev)
    """

    def __init__(
        self,
        api_key: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
        session: requests.Session | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        *,
        deadline: float | None = None,
        retries: int = 2,
    ) -> None:
        self._key = _setting("api_key", api_key, "TYPESAFE_API_KEY")
        self.model = _setting("model", model, "TYPESAFE_DEFAULT_MODEL") or DEFAULT_MODEL
        self.url = endpoint(_setting("base_url", base_url, "TYPESAFE_BASE_URL") or DEFAULT_URL)
        self._host = _host(self.url)
        check_number("timeout", timeout, 0.001, 3600)
        self.timeout = timeout
        self.deadline = 3 * timeout if deadline is None else deadline
        check_number("deadline", self.deadline, 0.001, 86_400)
        check_count("retries", retries, 0)
        self.retries = retries
        if session is not None and not hasattr(session, "post"):
            raise InvalidOption(f"must be a requests.Session, not {type(session).__name__}", "session")
        self._session = session
        self._owns_session = session is None

    def __repr__(self) -> str:
        return f"JevClient(model={self.model!r}, host={self._host!r})"

    def __enter__(self) -> JevClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, unless the session is the caller's."""
        if self._session and self._owns_session:
            self._session.close()

    def ask(self, state: Any, questions: Questions) -> dict[str, Any]:
        """Jev's reply, with `answers` by question name. Raises a `JevError` if there is none after the retries."""
        if not self._key and self.url == DEFAULT_URL:
            raise JevAuthError("there is no API key for Jev: set TYPESAFE_API_KEY")
        if not re.fullmatch("[!-~]*", self._key):
            raise JevAuthError("the API key must be printable ASCII with no spaces")
        request = build_jev_request(state, questions, api_key=self._key, model=self.model, base_url=self.url)
        give_up_at = time.monotonic() + self.deadline
        for retry in range(self.retries):
            try:
                return self._attempt(request, give_up_at)
            except JevUnavailableError as error:
                wait = error.retry_after
                if wait is None:
                    wait = min(_FIRST_BACKOFF * 2**retry, _LONGEST_BACKOFF)
                if time.monotonic() + wait >= give_up_at:
                    raise
                log.warning("%s; retry %d of %d in %.1f s", error, retry + 1, self.retries, wait)
                _pause(wait)
        return self._attempt(request, give_up_at)

    def _attempt(self, request: JevRequest, give_up_at: float) -> dict[str, Any]:
        reply = self._send(request, give_up_at)
        body = reply.body
        if self._key and (reply.status >= 300 or len(self._key) >= _SHORTEST_REAL_KEY):
            body = body.replace(self._key.encode(), REDACTED.encode())  # some servers echo it
        try:
            return parse_jev_response(reply.status, body)
        except JevUnavailableError as error:
            error.retry_after = _wait_hint(reply.headers)
            raise

    def _send(self, request: JevRequest, give_up_at: float) -> Reply:
        exchange = Exchange(self._connect(), request, self.timeout)
        try:
            _stop_if_called_off()
            exchange.start()
            while exchange.is_alive():
                if time.monotonic() >= give_up_at:
                    raise JevUnavailableError(f"{self._host} gave no answer within {self.deadline:g} s")
                _stop_if_called_off()
                exchange.join(_WATCH_SECONDS)
        finally:
            exchange.abandon()
        if isinstance(exchange.outcome, JevError):
            raise exchange.outcome
        if isinstance(exchange.outcome, Exception):  # its text can hold the URL's password, so only its type is told
            raise JevUnavailableError(f"no answer from {self._host}: {type(exchange.outcome).__name__}")
        return exchange.outcome

    def _connect(self) -> requests.Session:
        with _SESSION_LOCK:
            if self._session is None:
                try:
                    import requests
                except ImportError:
                    raise JevError("asking Jev needs the requests package, which is not installed") from None
                self._session = requests.Session()
            return self._session


def _pause(seconds: float) -> None:
    """Sleep, but wake if the request is called off."""
    called_off().wait(seconds)


def _stop_if_called_off() -> None:
    if called_off().is_set():
        raise JevError("the request was called off")


def _setting(name: str, given: str | None, variable: str) -> str:
    check_text(name, given)
    return (given or "").strip() or os.environ.get(variable, "").strip()


def _host(url: str) -> str:
    """The part of `url` that is safe to show: the rest can hold a password."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise InvalidOption("must be an http:// or https:// URL", "base_url")


def _wait_hint(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, if it says."""
    from email.utils import mktime_tz, parsedate_tz

    for name, seconds_per_unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * seconds_per_unit
    date = parsedate_tz(headers.get("retry-after", ""))
    if date is None or date[0] > 9999:
        return None
    return max(mktime_tz(date) - time.time(), 0)
