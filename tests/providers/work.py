"""Work for the scripted model, and measures of the requests that it got."""

import json
import re
from pathlib import Path

from .server import SUMMARY, Turn

RECALL = "recall"  # the name that the integrations give the tool
_WORDS = "the build reads each part and then checks what it has found against our plan for this week"


def part(name, lines=30):
    """Write a file, and return the call that reads it."""
    Path(name).write_text("\n".join(f"{at} {middle_of(name) if at == lines // 2 else _WORDS}" for at in range(lines)))
    return "read_file", {"path": name}


def middle_of(name):
    """A line that only this file has."""
    return f"the middle of <{name}>"


def talk(number, sentences):
    return f"Finding <{number}>. " + f"{_WORDS}. " * sentences


def reads(count, prefix="part", sentences=0):
    """Turns that read a file each. Every other one adds a call with a long argument."""
    turns = []
    for number in range(count):
        calls = [part(f"{prefix}_{number}")]
        if number % 2:
            calls.append(("read_file", {"path": "./" * 150 + f"{prefix}_{number}"}))
        turns.append(Turn(talk(number, sentences) if sentences or number % 3 == 1 else "", calls))
    return turns


def references(history):
    """Those in the notes, lists' headers and summaries that the model sees."""
    return re.findall(r"\[jevcompact[^\]]*?ref=([0-9a-f]+)", json.dumps(history))


def search_references(history):
    """Those that cover many calls or turns."""
    return re.findall(r"\[jevcompact[^\]]*?ref=([0-9a-f]+)[ a-z]* searches", json.dumps(history))


def search(*texts, refs=None, tool=RECALL):
    """A turn that searches each reference for the texts. By default they are the request's lists and summaries."""

    def turn(history):
        found = dict.fromkeys(refs or search_references(history))
        assert found
        return Turn(calls=[(tool, {"ref": ref, "find": list(texts)}) for ref in found])

    return turn


def most_tokens(provider):
    return max(request.tokens for request in provider.requests("work"))


def has_no_aside(text):
    return SUMMARY not in text and "words of advice" not in text


def prefix_changes(histories):
    return sum(later[: len(earlier)] != earlier for earlier, later in zip(histories, histories[1:]))


def holds(data, text):
    """Whether the text is in one of the data's strings."""
    return json.dumps(text)[1:-1] in json.dumps(data)
