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
from .questions import Questions
from .redaction import REDACTED
from .wire import DEFAULT_MODEL, DEFAULT_URL, JevRequest, build_jev_request, endpoint, parse_jev_response

if TYPE_CHECKING:
    import requests

_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 5.0
_SHORTEST_REAL_KEY = 8  # a shorter one, such as "1", would match parts of an honest reply
_SESSION_LOCK = threading.Lock()


class JevClient:
    """An asker for Jev or any System One server. Blank or missing arguments come from the environment.

    `timeout` is for connecting and for each read. `deadline` is for one whole `ask`, with its retries.
    """

    def __init__(
        self,
        api_key: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
        session: requests.Session | None = None,
        timeout: float = 10.0,
        *,
        deadline: float | None = None,
        retries: int = 2,
    ) -> None:
        self._key = _setting("api_key", api_key, "TYPESAFE_API_KEY")
        self.model = _setting("model", model, "TYPESAFE_DEFAULT_MODEL") or DEFAULT_MODEL
        self.url = endpoint(_setting("base_url", base_url, "TYPESAFE_BASE_URL") or DEFAULT_URL)
        self._host = _host(self.url)
        check_number("timeout", timeout, 0.001, 3600)
        self.timeout, self.deadline = timeout, 3 * timeout if deadline is None else deadline
        check_number("deadline", self.deadline, 0.001, 86_400)
        check_count("retries", retries, 0)
        self.retries = retries
        if session is not None and not hasattr(session, "post"):
            raise InvalidOption(f"session must be a requests.Session, not {type(session).__name__}")
        self._session, self._owns_session = session, session is None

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
        if not self._key and self.url == DEFAULT_URL:
            raise JevAuthError("there is no API key for Jev: set TYPESAFE_API_KEY")
        if not re.fullmatch("[!-~]*", self._key):
            raise JevAuthError("the API key must be printable ASCII with no spaces")
        request = build_jev_request(state, questions, api_key=self._key, model=self.model, base_url=self.url)
        give_up_at = time.monotonic() + self.deadline
        for attempt in range(self.retries):
            try:
                return self._attempt(request, give_up_at)
            except JevUnavailableError as error:
                wait = error.retry_after
                if wait is None:
                    wait = min(_FIRST_BACKOFF * 2**attempt, _LONGEST_BACKOFF)
                if time.monotonic() + wait >= give_up_at:
                    raise
                time.sleep(wait)
        return self._attempt(request, give_up_at)

    def _attempt(self, request: JevRequest, give_up_at: float) -> dict[str, Any]:
        response = self._post(request, give_up_at)
        body = response.content
        if self._key and (response.status_code >= 300 or len(self._key) >= _SHORTEST_REAL_KEY):
            body = body.replace(self._key.encode(), REDACTED.encode())  # some servers echo it
        try:
            return parse_jev_response(response.status_code, body)
        except JevUnavailableError as error:
            error.retry_after = _wait_hint(response.headers)
            raise

    def _post(self, request: JevRequest, give_up_at: float) -> requests.Response:
        session = self._connect()
        outcomes: list[requests.Response | Exception] = []
        # Any `auth` stops requests from putting a .netrc login in place of the key.
        auth = session.auth if session.auth and not self._key else lambda prepared: prepared

        options: dict[str, Any] = {"auth": auth, "timeout": self.timeout, "allow_redirects": False}
        # Unless they are passed again, requests lets the environment override the session's own settings.
        options.update(verify=session.verify, proxies=dict(session.proxies))

        def post() -> None:
            try:
                outcomes.append(session.post(request.url, data=request.body, headers=request.headers, **options))
            except Exception as error:
                outcomes.append(error)

        # A server that trickles bytes never trips a read timeout, so the deadline is kept from outside.
        thread = threading.Thread(target=post, daemon=True)
        thread.start()
        thread.join(max(give_up_at - time.monotonic(), 0))
        if not outcomes:
            raise JevUnavailableError(f"{self._host} gave no answer within {self.deadline:g} s")
        outcome = outcomes[0]
        if isinstance(outcome, Exception):  # its text can hold the URL's password, so only its type is told
            raise JevUnavailableError(f"no answer from {self._host}: {type(outcome).__name__}")
        return outcome

    def _connect(self) -> requests.Session:
        with _SESSION_LOCK:
            if self._session is None:
                try:
                    import requests
                except ImportError:
                    raise JevError("asking Jev needs the requests package, which is not installed") from None
                self._session = requests.Session()
            return self._session


def _setting(name: str, given: str | None, variable: str) -> str:
    check_text(name, given)
    return (given or "").strip() or os.environ.get(variable, "").strip()


def _host(url: str) -> str:
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise InvalidOption("base_url must be an http:// or https:// URL")


def _wait_hint(headers: Mapping[str, str]) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    for name, seconds_per_unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * seconds_per_unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(mktime_tz(date) - time.time(), 0) if date and date[0] < 10_000 else None
