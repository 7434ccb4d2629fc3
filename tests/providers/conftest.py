"""The packages get no settings or credentials of the developer's, and reach nothing but the loopback model."""

import os
import socket

import pytest

from .server import Provider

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
def offline(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().startswith(_FOREIGN) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))  # where the packages look for profiles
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
    monkeypatch.chdir(tmp_path)
    with Provider() as provider:
        yield provider
    assert provider.complaints == []  # a refused request for advice is only logged
