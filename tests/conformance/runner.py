"""Run the conformance cases against any program: python runner.py [filters] -- PROGRAM [ARGUMENTS]

One file, on the standard library alone, so that it can be copied with its cases. README.md gives the protocol.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

CASES = Path(__file__).parent / "cases"
LEVELS = ("core", "profile")

_EXACT_INSIDE = ("messages", "history", "questions", "archive")
_REPETITION = re.compile(r"\{\{([0-9]+)\*(.+?)\}\}", re.DOTALL)
_ANY_NOTE = "{{note}}"
_MISSING = object()
_SHOWN_CHARS, _SHOWN_DIFFERENCES = 400, 5


@dataclass(frozen=True)
class Case:
    name: str
    level: str
    rules: list
    request: dict
    expect: dict


def load_cases(folder=CASES):
    return [
        make_case(**{**written, "name": f"{path.parent.name}/{path.stem}/{written['name']}"})
        for path in sorted(folder.glob("*/*.json"))
        for written in json.loads(path.read_text(encoding="utf-8"))
    ]


def make_case(name, level, rules, request, expect):
    request, expect = expand(request), expand(expect)
    if "messages" in expect:
        expect["messages"] = [request["messages"][m] if isinstance(m, int) else m for m in expect["messages"]]
    return Case(name, level, rules, request, expect)


def expand(value):
    """`value` with its repeated strings and array elements written out."""
    if isinstance(value, str):
        return _REPETITION.sub(lambda match: int(match[1]) * match[2], value)
    if isinstance(value, dict):
        return {key: expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item) for written in value for item in _elements(written)]
    return value


def _elements(written):
    if not (isinstance(written, dict) and "$for" in written):
        return [written]
    (first, last), template = written["$for"], json.dumps(written["each"])
    return [item for n in range(first, last + 1) for item in json.loads(template.replace("{{n}}", str(n)))]


def select(cases, level=None, rules=(), names=(), skips=(), operations=()):
    return [
        case
        for case in cases
        if level in (None, case.level)
        and (not rules or any(rule in rules or rule.partition("-")[0] in rules for rule in case.rules))
        and (not names or any(name in case.name for name in names))
        and (not operations or case.request["op"] in operations)
        and not any(skip in case.name for skip in skips)
    ]


def run(command, cases, timeout=60):
    """What is wrong with the program's reply to each case, by name. A case that passes has an empty list."""
    outcomes = {}
    while cases:
        requests = "".join(json.dumps(case.request) + "\n" for case in cases).encode()
        try:
            done = subprocess.run(command, input=requests, capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired as error:
            lines, lost, cause = (error.stdout or b"").splitlines(), len(cases), f"timed out after {timeout:g} s"
        else:
            # A crash costs only the case that caused it: the program is started again for the rest.
            last_words = done.stderr.decode(errors="replace").strip()[-_SHOWN_CHARS:]
            lines, lost, cause = done.stdout.splitlines(), 1, f"exit status {done.returncode}: {last_words}"
        outcomes.update((case.name, judge(case, line)) for case, line in zip(cases, lines))
        unanswered = cases[len(lines) :]
        outcomes.update((case.name, [f"no reply, {cause}"]) for case in unanswered[:lost])
        cases = unanswered[lost:]
    return outcomes


def judge(case, line):
    """What is wrong with one line of a program's output, as the reply to a case."""
    try:
        reply = json.loads(line)
    except ValueError:
        return [f"no reply, but a line that is not JSON: {_show(line.decode(errors='replace'))}"]
    if isinstance(reply, dict) and "error" in reply and "error" not in case.expect:
        return [f"failed with {_show(reply)}"]
    return list(differences(case.expect, reply))


def differences(expected, actual, path="reply", exact=False):
    """Each place where `actual` is not as expected. Unless `exact`, objects may have more keys than expected."""
    if isinstance(expected, dict) and isinstance(actual, dict) and not _is_matcher(expected):
        for key in {**expected, **actual} if exact else expected:
            pair = expected.get(key, _MISSING), actual.get(key, _MISSING)
            yield from differences(*pair, f"{path}.{key}", exact or key in _EXACT_INSIDE)
    elif isinstance(expected, list) and isinstance(actual, list):
        for index in range(max(len(expected), len(actual))):
            pair = (side[index] if index < len(side) else _MISSING for side in (expected, actual))
            yield from differences(*pair, f"{path}[{index}]", exact)
    elif not _matches(expected, actual):
        if _is_matcher(expected) and "$keys" in expected and isinstance(actual, dict):
            actual = {"$keys": list(actual)}
        yield f"{path}\n  expected {_show(expected)}\n  got      {_show(actual)}"


def _is_matcher(expected):
    return isinstance(expected, dict) and len(expected) == 1 and expected.keys() <= _MATCHERS.keys()


def _matches(expected, actual):
    if _is_matcher(expected):
        [(name, argument)] = expected.items()
        kind, accepts = _MATCHERS[name]
        return isinstance(actual, kind) and bool(accepts(argument, actual))
    if isinstance(expected, str) and isinstance(actual, str) and _ANY_NOTE in expected:
        return bool(re.fullmatch(r"\[[^\n]+\]".join(map(re.escape, expected.split(_ANY_NOTE))), actual))
    return expected == actual and isinstance(expected, bool) == isinstance(actual, bool)


def _has_parts(parts, text):
    has_all = all(part in text for part in parts.get("with", []))
    return has_all and not any(part in text for part in parts.get("without", []))


_MATCHERS = {
    "$absent": (object, lambda _, actual: actual is _MISSING),
    "$keys": (dict, lambda keys, actual: list(actual) == keys),
    "$matches": (str, re.fullmatch),
    "$text": (str, _has_parts),
}


def _show(value):
    if value is _MISSING:
        return "nothing"
    text = json.dumps(value, ensure_ascii=False)
    text = re.sub(r"(.{1,4}?)\1{11,}", lambda run: f"{{{{{len(run[0]) // len(run[1])}*{run[1]}}}}}", text)
    half = _SHOWN_CHARS // 2
    return text if len(text) <= _SHOWN_CHARS else f"{text[:half]} [...] {text[-half:]}"


def _parser():
    parser = argparse.ArgumentParser(description="Run the jevcompact conformance cases against a program.")
    parser.add_argument("command", nargs="*", metavar="PROGRAM", help="the program and its arguments, after --")
    parser.add_argument("--level", choices=LEVELS, help="only the cases of this level")
    parser.add_argument("--op", action="append", default=[], help="only the cases of an operation (compact)")
    parser.add_argument("--rule", action="append", default=[], help="only the cases of a rule (PIN-3) or group (PIN)")
    parser.add_argument("--name", action="append", default=[], help="only the cases whose name contains this")
    parser.add_argument("--skip", action="append", default=[], help="not the cases whose name contains this")
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of cases (default: beside this file)")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for the whole program (default: 60)")
    parser.add_argument("--dump", action="store_true", help="print the cases, expanded, one a line, and run nothing")
    return parser


def main(arguments=None):
    parser = _parser()
    options = parser.parse_args(arguments)
    cases = select(load_cases(options.cases), options.level, options.rule, options.name, options.skip, options.op)
    if not cases:
        parser.error(f"no case in {options.cases} matches")
    if options.dump:
        print("\n".join(json.dumps(asdict(case)) for case in cases))
        return 0
    if not options.command:
        parser.error("name the program to test, after --")
    try:
        outcomes = run(options.command, cases, options.timeout)
    except OSError as error:
        parser.error(f"cannot start the program: {error}")
    failed = [case for case in cases if outcomes[case.name]]
    for case in failed:
        found = outcomes[case.name]
        print(f"FAIL {case.name} ({', '.join(case.rules)})", *found[:_SHOWN_DIFFERENCES], sep="\n")
        print(f"and {len(found) - _SHOWN_DIFFERENCES} more\n" if len(found) > _SHOWN_DIFFERENCES else "")
    print(f"{len(cases) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # a diff can hold what the terminal cannot encode
    try:
        status = main()
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail too
        status = 1
    sys.exit(status)
