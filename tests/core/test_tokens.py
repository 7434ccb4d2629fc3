"""The context estimate against real tokenizers. Each figure is the higher of cl100k_base's and o200k_base's."""

import base64
import hashlib

import pytest

from jevcompact.core.tokens import context_tokens

NOISE = b"".join(hashlib.sha256(bytes([number])).digest() for number in range(20))
DATA = {
    "spaced digits": " ".join(str(byte % 10) for byte in NOISE),
    "a list of digits": ", ".join(str(byte % 10) for byte in NOISE),
    "aligned digits": "".join(f"{byte % 10:3}" for byte in NOISE),
    "a hex dump": NOISE.hex(" "),
    "base64": base64.b64encode(NOISE).decode(),
    "emoji": "".join(chr(0x1F300 + byte) for byte in NOISE),
    "a spinner": "".join("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"[byte % 10] for byte in NOISE),
    "mathematics": "".join(chr(0x2200 + byte) for byte in NOISE),
}
ORDINARY = {
    "English": "The build failed because the settings file could not be found. " * 20,
    "Japanese": "設定ファイルが見つからないため、ビルドに失敗しました。" * 20,
    "Russian": "Сборка завершилась с ошибкой, потому что модуль не найден. " * 20,
    "numbered code": "".join(f"{line:6}→    total = add_tax(total, rates[region])\n" for line in range(40)),
}
REAL = {
    "spaced digits": 1279,
    "a list of digits": 1918,
    "aligned digits": 1920,
    "a hex dump": 1341,
    "base64": 609,
    "emoji": 1908,
    "a spinner": 1920,
    "mathematics": 1601,
    "English": 241,
    "Japanese": 520,
    "Russian": 501,
    "numbered code": 600,
}


@pytest.mark.parametrize("name", [*DATA, *ORDINARY])
def test_the_estimate_is_high_but_not_double(name):
    assert REAL[name] <= context_tokens({**DATA, **ORDINARY}[name]) < 2 * REAL[name]


def test_a_lone_surrogate_is_counted():
    assert context_tokens("é\ud800") > context_tokens("é")
