"""What each reply of a session copied from earlier tool calls, and so wanted to have in view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ...core.model import Message
from .copied import names_in, quotes_in
from .sessions import text_of

NEWEST = 6  # messages
_LOOK_BACK = 4_000_000  # characters, more than a context holds; it keeps the time linear


@dataclass(frozen=True)
class Want:
    """Missing any counts. The newest messages normally stay, so shares are of what only older ones held."""

    edits: list[list[str]]  # the lines that each quoted
    names: set[str]
    old_edits: int
    old_names: int


def wants_of(session: Sequence[Message]) -> Iterator[tuple[int, Want]]:
    """Each reply that copied something which nobody had said, with its index."""
    texts = [text_of(message) for message in session]
    shown, said = _Texts(texts), _Texts([message.text for message in session])
    last_shown_in: dict[str, int] = {}
    said_names: set[str] = set()
    for index, message in enumerate(session):
        names = names_in(texts[index])
        if message.role == "assistant" and index > NEWEST:
            edits, old_edits = [], 0
            for quote in quotes_in(message):
                lines = [line for line in quote if not said.hold(line, 0, index)]
                if lines and all(shown.hold(line, 0, index) for line in lines):
                    edits.append(lines)
                    old_edits += not all(shown.hold(line, index - NEWEST, index) for line in lines)
            copied = {name for name in names if name in last_shown_in and name not in said_names}
            old_names = sum(last_shown_in[name] < index - NEWEST for name in copied)
            if edits or copied:
                yield index, Want(edits, copied, old_edits, old_names)
        said_names |= names_in(message.text)
        last_shown_in.update(dict.fromkeys(names, index))


class _Texts:
    """A text for each message, joined once, so that a run of them is searched in one go."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._joined = "\n".join(texts)
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]

    def hold(self, line: str, first: int, end: int) -> bool:
        """Whether the line is in one of `texts[first:end]`. The newest are likeliest, so the search runs backwards."""
        stop = self._starts[end]
        return self._joined.rfind(line, max(self._starts[first], stop - _LOOK_BACK), stop) >= 0
