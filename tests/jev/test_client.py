"""The client, over real sockets."""

import email.utils
import gzip
import hashlib
import logging
import signal
import socket
import ssl
import threading
import traceback

import pytest
import requests
import trustme

import jevcompact
from jevcompact import (
    InvalidOption,
    JevAuthError,
    JevClient,
    JevCreditError,
    JevError,
    JevFirewallError,
    JevResponseError,
    JevTooLongError,
    JevUnavailableError,
    compact,
    compact_messages,
    compact_to_budget,
)
from jevcompact.jev.exchange import MAX_REPLY_BYTES
from jevcompact.jev.pool import MAX_THREADS
from tests.builders import reads, session, step
from tests.jev.standin import StandIn, error

KEY = "made-up-key-0123"
QUESTION = {"q": {"type": "noul", "instructions": "Is it?"}}


@pytest.fixture
def jev():
    with StandIn(key=KEY) as standin:
        yield standin


@pytest.fixture
def waits(monkeypatch):
    recorded = []
    monkeypatch.setattr("jevcompact.jev.client._pause", recorded.append)
    return recorded


def ask(jev, **options):
    with JevClient(**{"api_key": KEY, "base_url": jev.url, **options}) as client:
        return client.ask({"goal": "déjà"}, QUESTION)


def test_a_request(jev):
    assert ask(jev)["answers"]["q"]["noul"] == 0.1
    (request,) = jev.requests
    assert request.body == {"model": "jev-latest", "state": {"goal": "déjà"}, "questions": QUESTION}
    assert (request.headers["content-type"], request.headers["user-agent"]) == ("application/json", "jevcompact")


@pytest.mark.parametrize("tail", ["/api", "/api/", "/api/v1/systemone", "/api/v1/systemone/"])
def test_a_base_url_is_a_root_or_the_endpoint(jev, tail):
    ask(jev, base_url=jev.url + tail)
    assert jev.requests[0].path == "/api/v1/systemone"


def test_the_environment_fills_in_blank_arguments(jev, monkeypatch):
    assert JevClient().url == "https://api.typesafe.ai/v1/systemone"
    for name, value in {"API_KEY": f" {KEY}\n", "BASE_URL": jev.url, "DEFAULT_MODEL": "jev-1.14.0"}.items():
        monkeypatch.setenv(f"TYPESAFE_{name}", value)
    ask(jev, api_key=" ", base_url=None)
    ask(jev, model="mine")
    assert [request.body["model"] for request in jev.requests] == ["jev-1.14.0", "mine"]


def test_a_key_in_the_environment_sends_nothing(jev, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    monkeypatch.setenv("TYPESAFE_BASE_URL", jev.url)
    assert compact_to_budget(session(*reads(5))).stats.excerpted
    assert jev.requests == []


def test_a_missing_key_fails_before_any_connection_and_only_if_there_is_something_to_ask():
    class Unplugged(requests.Session):
        def post(self, *_, **__):
            raise AssertionError("a request was made")

    assert compact_messages(session(), session=Unplugged()).stats.requests == 0
    with pytest.raises(JevAuthError, match="TYPESAFE_API_KEY"):
        compact_messages(session(*reads(1)), session=Unplugged())


@pytest.mark.parametrize(("key", "header"), [(KEY, f"Bearer {KEY}"), (None, None)])
def test_netrc_is_never_used(key, header, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with StandIn() as keyless:
        ask(keyless, api_key=key)
    assert keyless.requests[0].headers.get("authorization") == header


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (400, error("max_tokens_exceeded"), JevTooLongError),
        (400, error("api_usage_error", "Unknown model"), JevError),
        (401, error("authentication_error", f"bad key {KEY}"), JevAuthError),
        (402, error("billing_error"), JevCreditError),
        (403, error("authentication_error"), JevAuthError),
        (403, b"<html>Blocked</html>", JevFirewallError),
        (403, b"error code: 1010", JevFirewallError),
        (404, b'{"error": "no such model"}', JevError),
        (413, b"", JevTooLongError),
        (415, b"", JevError),
        (422, b'{"detail": [{"msg": "bad shape", "input": "THE TRANSCRIPT"}]}', JevError),
        (200, b"<html>", JevResponseError),
        (200, b"{}", JevResponseError),
        (200, b"[" * 99_999, JevResponseError),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_failure_has_its_error_and_is_not_retried(jev, status, body, kind):
    jev.failures.append((status, body, {}))
    with pytest.raises(JevError) as caught:
        ask(jev)
    told = "".join(traceback.format_exception(caught.type, caught.value, caught.tb))
    assert (caught.type, len(jev.requests)) == (kind, 1)
    assert KEY not in told and "THE TRANSCRIPT" not in told


def test_the_key_is_in_no_repr_and_no_complaint_about_it(jev):
    client = JevClient(KEY, base_url=f"http://user:{KEY}@127.0.0.1")
    assert KEY not in repr(client) + repr(jevcompact.build_jev_request({}, QUESTION, api_key=KEY))
    with pytest.raises(JevAuthError) as caught:
        ask(jev, api_key=f"{KEY}\nmore")
    assert KEY not in str(caught.value)


def test_a_redirect_is_not_followed(jev):
    jev.failures.append((307, b"", {"Location": f"{jev.url}/elsewhere/v1/systemone"}))
    with pytest.raises(JevError, match="redirected"):
        ask(jev)
    assert len(jev.requests) == 1


@pytest.mark.parametrize("status", [408, 429, 500, 529])
def test_retries_back_off_and_then_give_up(jev, waits, status):
    jev.failures += [(status, error("system_overloaded"), {})] * 3
    with pytest.raises(JevUnavailableError, match=str(status)):
        ask(jev)
    assert (waits, len(jev.requests)) == ([0.5, 1.0], 3)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "250", "Retry-After": "9"}, 0.25),
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": email.utils.formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": "soon"}, 0.5),
    ],
)
def test_the_servers_wait_hint_is_followed(jev, waits, headers, wait):
    jev.failures.append((429, b"", headers))
    assert ask(jev)["answers"]
    assert waits == [wait]


def test_a_wait_past_the_deadline_is_not_begun(jev, waits):
    jev.failures.append((429, b"", {"Retry-After": "3600"}))
    with pytest.raises(JevUnavailableError):
        ask(jev)
    assert waits == []


def test_a_stalled_or_broken_connection_is_retried(jev, waits):
    jev.failures += [lambda handler: jev.closing.wait(), lambda handler: None]
    assert ask(jev, timeout=1, deadline=60)["answers"]
    assert len(jev.requests) == 3


def endless(jev, piece, hung_up, head=b"HTTP/1.0 200 OK"):
    """A reply that goes on until the client hangs up."""

    def send(handler):
        try:
            handler.wfile.write(head + b"\r\n\r\n")
            while not jev.closing.wait(0.005):
                handler.wfile.write(piece)
        except OSError:
            hung_up.set()

    return send


@pytest.mark.parametrize("head", [b"HTTP/1.1 200 OK\r\nContent-Length: 999999", b"HTTP/1.0 200 OK"])
def test_a_trickling_server_meets_the_deadline_and_is_read_no_further(jev, head):
    hung_up = threading.Event()
    jev.failures.append(endless(jev, b" ", hung_up, head))
    with pytest.raises(JevUnavailableError, match=r"within 0\.3 s"):
        ask(jev, deadline=0.3)
    assert hung_up.wait(20)


@pytest.mark.parametrize("head", [b"HTTP/1.0 200 OK", b"HTTP/1.0 307 Moved\r\nLocation: /elsewhere"])
def test_a_reply_has_a_size_limit(jev, head):
    hung_up = threading.Event()
    jev.failures.append(endless(jev, b" " * 2**20, hung_up, head))
    with pytest.raises(JevResponseError, match="8 MB"):
        ask(jev)
    assert hung_up.wait(20) and len(jev.requests) == 1


def test_the_size_limit_is_on_the_unpacked_reply(jev):
    jev.failures.append((200, gzip.compress(b" " * (MAX_REPLY_BYTES + 1)), {"Content-Encoding": "gzip"}))
    with pytest.raises(JevResponseError, match="8 MB"):
        ask(jev)


def test_a_sessions_own_hook_can_read_the_reply(jev):
    seen = []
    with requests.Session() as own:
        own.hooks["response"].append(lambda response, **_: seen.append(response.json()))
        assert [ask(jev, session=own)] == seen


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_ends_every_stalled_request_and_nothing_more_is_sent(jev):
    def press_ctrl_c():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    all_stalled = threading.Barrier(MAX_THREADS, action=press_ctrl_c, timeout=30)
    hang_ups = [threading.Event() for _ in range(MAX_THREADS)]

    def stall(handler):
        endless(jev, b" ", hang_ups[all_stalled.wait()])(handler)

    jev.failures += [stall] * MAX_THREADS
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            compact_messages(session(*reads(400, 1)), api_key=KEY, base_url=jev.url, timeout=60)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert all(hung_up.wait(20) for hung_up in hang_ups)
    assert len(jev.requests) == MAX_THREADS


def test_a_fatal_error_calls_off_a_request_that_waits_to_retry(jev):
    jev.failures += [(429, b"", {"Retry-After": "100"}), (402, error("billing_error"), {})]
    with pytest.raises(JevCreditError):
        compact_messages(session(*reads(64, 1)), api_key=KEY, base_url=jev.url, timeout=60)
    assert len(jev.requests) == 2


def test_retries_and_shrinking_are_logged_without_the_key_or_the_transcript(waits, caplog):
    with StandIn(state_limit=1500) as jev, caplog.at_level(logging.WARNING, "jevcompact"):
        jev.failures.append((529, error("system_overloaded", KEY), {}))
        messages = session(*(step("Bash", {"command": "1234 " * 199}, "") for _ in range(2)))
        compact_messages(messages, api_key=KEY, base_url=jev.url)
    assert {record.name for record in caplog.records} == {"jevcompact.jev"}
    assert all(words in caplog.text for words in ("retry 1 of 2 in 0.5 s", "in two halves", "asking again"))
    assert KEY not in caplog.text and "1234 " not in caplog.text


def test_nobody_listening(waits):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(JevUnavailableError, match="ConnectionError"):
            JevClient(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}").ask({}, QUESTION)


@pytest.mark.parametrize("option", [{"base_url": "localhost:80"}, {"timeout": 0}, {"retries": -1}, {"session": 5}])
def test_a_bad_option_is_named(option):
    with pytest.raises(InvalidOption, match=next(iter(option))):
        JevClient(**option)


def test_many_batches_share_a_few_connections(jev):
    result = compact_messages(session(*reads(400, 1)), api_key=KEY, base_url=jev.url)
    assert result.stats.requests == len(jev.requests) > 2 * MAX_THREADS
    assert len({request.port for request in jev.requests}) <= MAX_THREADS


def test_batches_run_side_by_side():
    meeting = threading.Barrier(MAX_THREADS, timeout=30)

    class Meeting(jevcompact.ScriptedAsker):
        def ask(self, state, questions):
            meeting.wait()
            return super().ask(state, questions)

    assert compact(session(*reads(32 * MAX_THREADS, 1)), Meeting()).stats.requests == MAX_THREADS


def test_the_first_fatal_error_stops_the_remaining_batches(jev):
    jev.failures += [(402, error("billing_error"), {})] * 99
    with pytest.raises(JevCreditError):
        compact_messages(session(*reads(400, 1)), api_key=KEY, base_url=jev.url)
    assert len(jev.requests) <= MAX_THREADS


def test_too_many_questions_are_split():
    with StandIn(request_limit=5000) as jev:
        stats = compact_messages(session(*reads(30, 1)), base_url=jev.url).stats
    assert (stats.calls_dropped, stats.state_stage) == (30, "full")
    assert stats.requests > 1


@pytest.mark.parametrize("rule", [compact, lambda messages, client: compact_to_budget(messages, asker=client)])
def test_hashes_that_overrun_a_stricter_counter_shrink_the_state(rule):
    hashes = [" ".join(hashlib.sha256(bytes([n, m])).hexdigest() for m in range(9)) for n in range(8)]
    with StandIn(state_limit=1500) as jev:
        result = rule(session(*(step("Bash", {"command": text}, text) for text in hashes)), JevClient(base_url=jev.url))
    assert result.stats.state_stage in ("inputs<=200", "inputs<=60")
    assert all(decision.keep_result == 0.1 for decision in result.decisions)


def test_a_server_that_takes_nothing_ends_in_an_error():
    with StandIn(state_limit=10) as jev, pytest.raises(JevTooLongError):
        compact_messages(session(*reads(9, 1)), base_url=jev.url)


def test_a_firewall_that_refuses_one_word():
    with StandIn(blocked="curl") as jev, pytest.raises(JevFirewallError):
        compact_messages(session(step("Bash", {"command": "curl localhost"}, "ok")), base_url=jev.url)
    assert len(jev.requests) == 1


def test_a_proxy_works_through_the_session(jev):
    with requests.Session() as own, StandIn() as server:
        own.proxies, own.trust_env = {"http": jev.url}, False
        ask(server, session=own)
    assert ([request.path for request in jev.requests], server.requests) == ([f"{server.url}/v1/systemone"], [])


def test_a_private_ca_works_through_the_session(tmp_path, waits, monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.setenv(name, requests.certs.where())
    authority, context, jev = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), StandIn()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(str(tmp_path / "ca.pem"))
    jev.server.socket, jev.url = context.wrap_socket(jev.server.socket, server_side=True), f"https{jev.url[4:]}"
    with jev, requests.Session() as own:
        with pytest.raises(JevUnavailableError, match="SSLError"):
            ask(jev, session=own)
        own.verify = str(tmp_path / "ca.pem")
        assert ask(jev, session=own)["answers"]
