"""OpenAI's computer use. A result has to be one screenshot, so a call stays whole or goes."""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any

from ..core.model import Entry, Output, Use
from .arguments import read_use
from .opaque import add_result_image, source_of
from .records import get, need
from .structured import as_text


def read_computer_use(slot: Hashable, call: Any) -> Use:
    """Its safety checks count as arguments. They go only with the call, and so with their acknowledgement."""
    fields = {key: get(call, key) for key in ("action", "actions", "pending_safety_checks") if get(call, key)}
    use = read_use(slot, need(call, "call_id", str), "computer", json.loads(as_text(fields, "action")), "action")
    use.may_remove_arguments = False
    return use


def read_screenshot(call_id: str, screenshot: Any) -> Entry:
    output = Output(0, call_id, "", holds_text=False)
    add_result_image(output, source_of(screenshot))
    return Entry("user", outputs=[output])
