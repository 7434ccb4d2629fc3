"""The plugin's options, as the manifest names them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ..core.errors import InvalidOption
from ..core.options import BudgetOptions, CompactOptions, check_number, check_text
from ..jev.client import JevClient

_RULES: dict[str, type[BudgetOptions | CompactOptions]] = {"budget": BudgetOptions, "threshold": CompactOptions}


class Settings:
    """An option that is blank or absent takes its default."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._given = given = {_snake_case(name): value for name, value in options.items() if value not in ("", None)}
        try:
            self.rule = _choice(given, "rule", *_RULES)
            self.asks_jev = _choice(given, "scorer", "local", "jev") == "jev" or self.rule == "threshold"
            self.compact_at_percent = _number(given, "compact_at_percent", 60, 1, 100)
            self.min_reduction_ratio = _number(given, "min_reduction_ratio", 0.25, 0, 1)
            check_text("protect_tools", tools := given.pop("protect_tools", ""))
            self.protect_tools = frozenset(tools.replace(",", " ").split())
            kind = _RULES[self.rule]
            self.rule_options = kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})
        except InvalidOption as error:
            name, _, complaint = str(error).partition(" ")
            raise InvalidOption(f"{_camel_case(name)} {complaint}") from None

    def jev_client(self) -> JevClient:
        return JevClient(self._given.get("api_key"), self._given.get("model"), self._given.get("base_url"))


def _choice(given: Mapping[str, Any], name: str, *choices: str) -> str:
    choice: str = given.get(name, choices[0])
    if choice not in choices:
        raise InvalidOption(f"{name} must be {' or '.join(choices)}, not {choice!r}")
    return choice


def _number(given: Mapping[str, Any], name: str, default: float, low: float, high: float) -> float:
    number: float = given.get(name, default)
    check_number(name, number, low, high)
    return number


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)
