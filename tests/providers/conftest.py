"""The packages get no settings or credentials of the developer's, and reach nothing but the loopback model."""

import os
import socket
from pathlib import Path

import pytest

from tests.formats.stories import listing

from .server import Provider

FILES = 24
_FOREIGN = ("ANTHROPIC_", "AWS_", "GEMINI_", "GOOGLE_", "LANGCHAIN_", "LANGSMITH_", "LOGFIRE_", "OPENAI_", "OTEL_")
_OFFLINE = {
    "AWS_ACCESS_KEY_ID": "unused",
    "AWS_SECRET_ACCESS_KEY": "unused",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(_FOREIGN) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    for name, value in _OFFLINE.items():
        monkeypatch.setenv(name, value)

    other_hosts = []
    look_up = socket.getaddrinfo

    def look_up_loopback(host, *arguments, **keywords):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            other_hosts.append(host)
            raise OSError(f"{host} is not the loopback model")
        return look_up(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", look_up_loopback)
    yield
    assert other_hosts == []  # a package may swallow the error


@pytest.fixture
def provider(tmp_path, monkeypatch):
    """A model that reads every file in the working folder. Every other reply adds a call with a long argument."""
    monkeypatch.chdir(tmp_path)
    with Provider() as provider:
        for number in range(FILES):
            Path(f"part_{number}.py").write_text(listing(number, 40))
            calls = [{"path": f"part_{number}.py"}]
            if number % 2:
                calls.append({"path": "./" * 450 + f"part_{number}.py"})
            provider.reads.append(calls)
        yield provider
