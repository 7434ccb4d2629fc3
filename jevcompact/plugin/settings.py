"""The plugin's options. The manifest names them in camel case, and the library in snake case."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ..core.errors import InvalidOption
from ..core.options import BudgetOptions, CompactOptions, check_number, check_text

_Options = TypeVar("_Options", "Settings", BudgetOptions, CompactOptions)


@dataclass(frozen=True)
class Settings:
    """The options that are the plugin's own, and not a rule's."""

    rule: str = "budget"
    scorer: str = "model"
    advice_seconds: float = 60
    archive: bool = True
    compact_at_percent: float = 100  # the shim fills it in
    min_reduction_ratio: float = 0.25
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        _check_choice("rule", self.rule, ("budget", "threshold"))
        _check_choice("scorer", self.scorer, ("model", "local", "jev"))
        check_number("advice_seconds", self.advice_seconds, 1, 600)
        check_number("compact_at_percent", self.compact_at_percent, 1, 100)
        check_number("min_reduction_ratio", self.min_reduction_ratio, 0, 1)


def read_options(options: Mapping[str, Any]) -> tuple[Settings, BudgetOptions | CompactOptions]:
    """The plugin's settings and the chosen rule's options. An option that is blank or absent takes its default."""
    given = {_snake_case(name): value for name, value in options.items() if value not in ("", None)}
    try:
        patterns = given.get("protect_tools", "")
        check_text("protect_tools", patterns)
        given["protect_tools"] = tuple(patterns.replace(",", " ").split())

        settings = _build(Settings, given)
        if settings.rule == "threshold":
            return settings, _build(CompactOptions, given)
        return settings, _build(BudgetOptions, given)
    except InvalidOption as error:
        raise InvalidOption(error.complaint, _camel_case(error.option)) from None


def _build(kind: type[_Options], given: Mapping[str, Any]) -> _Options:
    names = {each.name for each in fields(kind)}
    return kind(**{name: value for name, value in given.items() if name in names})


def _check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InvalidOption(f"must be {' or '.join(choices)}, not {value!r}", option)


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)
