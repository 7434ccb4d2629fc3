"""Labels files: JSON Lines that say, for a cut in a transcript, which facts the agent needed after it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...core.errors import InputError
from ...core.model import Message
from ...core.options import is_number
from ...core.text import to_json
from .cases import Case, Need, call_text, unlabelled_case


@dataclass(frozen=True)
class Label:
    """One line of a labels file. The past is the first `cut` messages of stretch number `stretch` of `file`."""

    line: int
    file: str
    stretch: int
    cut: int
    needs: Sequence[Need]
    advice: str | None
    answers: Mapping[str, float]


def parse_labels(text: str) -> list[Label]:
    """The labels in a file's text. Raises `InputError`, naming the line and the field."""
    labels = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        try:
            labels.append(_read_label(number, json.loads(line)))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        except (ValueError, RecursionError):
            raise InputError(f"line {number}: not valid JSON; write one object on each line") from None
    if not labels:
        raise InputError("there are no labels")
    return labels


def labelled_case(label: Label, stretches: Sequence[list[Message]]) -> Case:
    """The case that a label describes, in the stretches of its file."""
    place = f"line {label.line}: {label.file}"
    if label.stretch >= len(stretches):
        raise InputError(f"{place} has no stretch {label.stretch}; its last is {len(stretches) - 1}")
    messages = stretches[label.stretch]
    if label.cut > len(messages):
        raise InputError(f"{place} has no cut {label.cut}; stretch {label.stretch} ends at {len(messages)}")

    case = unlabelled_case(messages[: label.cut])
    if not case.old:
        raise InputError(f"{place} has no old calls before cut {label.cut}")
    # A wrong file or cut would otherwise look like a poor score.
    past_text = "\n".join([case.fixed_text, *map(call_text, case.old)])
    for need in label.needs:
        for piece in need.evidence:
            if piece not in past_text:
                raise InputError(f"{place} does not hold this evidence before cut {label.cut}: {piece[:80]!r}")
    return replace(case, needs=label.needs, advice=label.advice, answers=label.answers)


def _read_label(number: int, row: Any) -> Label:
    _require(isinstance(row, dict), "a label must be a JSON object")
    file, stretch, cut = row.get("file"), row.get("stretch", 0), row.get("cut")
    _require(isinstance(file, str) and "\0" not in file, "file must be the path of a transcript")
    _require(isinstance(stretch, int) and is_number(stretch, 0), "stretch must be a whole number, 0 or more")
    _require(isinstance(cut, int) and is_number(cut, 1), "cut must be a whole number, 1 or more")

    needs = row.get("needs")
    _require(isinstance(needs, list) and len(needs) > 0, "needs must be a list of one or more objects")

    advice = row.get("advice")
    if isinstance(advice, dict):
        advice = to_json(advice)
    _require(advice is None or isinstance(advice, str), "advice must be an object, or a model's reply as a string")

    answers = row.get("answers") or {}
    _require(isinstance(answers, dict), "answers must be an object")
    _require(all(is_number(answer, 0, 1) for answer in answers.values()), "answers must be numbers from 0 to 1")
    return Label(number, file, stretch, cut, list(map(_read_need, needs)), advice, answers)


def _read_need(need: Any) -> Need:
    _require(isinstance(need, dict), "each need must be an object")
    evidence, kind, critical = need.get("evidence"), need.get("kind", ""), need.get("critical", False)
    _require(isinstance(evidence, list) and len(evidence) > 0, "each need must have a list of evidence")
    _require(all(isinstance(piece, str) and piece for piece in evidence), "each piece of evidence must be some text")
    _require(isinstance(kind, str), "a need's kind must be a string")
    _require(isinstance(critical, bool), "a need's critical must be true or false")
    return Need(evidence, kind, critical)


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise InputError(complaint)
