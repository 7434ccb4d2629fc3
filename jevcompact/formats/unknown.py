"""Telling a conversation that has no calls from one whose calls we cannot read.

Both would come back unchanged. That is right for the first, but the second must be an error.
"""

from __future__ import annotations

import re
from typing import Any

from .base import Format
from .records import LIST, fields_of, get, get_list, get_text, is_record, kind_of

_ABOUT_CALLS = r"(?i)tool|function|invocation|observation|ipython"
_RESULT_ROLE = r"(?i)function|observation|ipython|(?:tool|function)[-_]?(?:result|response)"
_RESULTS_FIELD = r"(?i)(?:tool|function)_?(?:responses|results|outputs)"
_SHOWN_CHARS = 60


def sign_of_unknown_format(item: Any) -> str:
    """What shows that an item, which no format claims, is more than a role and some content. Empty if nothing does."""
    if not is_record(item):
        return ""  # reading it gives a better error
    fields = fields_of(item)
    role = get(item, "role")
    if role is None:
        return f"the message has the fields {_shown(', '.join(map(str, fields)))} and no role"
    if role in ("system", "developer"):
        return ""  # it may well declare the tools
    if _is_about_calls(role):
        return f"the message has the role {_shown(role)}, and no tool_call_id"
    for key, value in fields.items():
        if value is None or (isinstance(value, (str, dict, *LIST)) and not value):
            continue
        if _is_about_calls(key):
            return f"the message has the field {_shown(key)}"
        for part in value if isinstance(value, LIST) else ():
            if name := _name_about_calls(part):
                return f"its {_shown(key)} has a {_shown(name)} part"
    return ""


def sign_of_unread_result(item: Any) -> str:
    """What shows that an item holds a result, although its format found none in it. Empty if nothing does."""
    role = get_text(item, "role") or kind_of(item)
    if re.fullmatch(_RESULT_ROLE, role):
        return f"the result is a message of the kind {_shown(role)}"
    for key, value in fields_of(item).items():
        if re.fullmatch(_RESULTS_FIELD, str(key)) and value:
            return f"the results are in the field {_shown(key)}"
    return ""


def sign_of_foreign_result(format: Format, item: Any) -> str:
    """What shows that an item holds a result in another shape than the format's. Empty if nothing does."""
    if format.claims(item):
        return ""
    if get(item, "role") == "tool" and get(item, "content") is None:
        return "the result has no content"
    for part in get_list(item, "content"):
        if name := _name_about_calls(part):
            return f"its 'content' has a {_shown(name)} part"
    return sign_of_unread_result(item)


def _name_about_calls(part: Any) -> str:
    """A part is named by its type, or else by the fields that are set."""
    names = [kind_of(part)]
    if not kind_of(part):
        names = [key for key, value in fields_of(part).items() if value is not None]
    return next(filter(_is_about_calls, names), "")


def _is_about_calls(name: Any) -> bool:
    return isinstance(name, str) and re.search(_ABOUT_CALLS, name) is not None


def _shown(name: Any) -> str:
    return repr(str(name)[:_SHOWN_CHARS])
