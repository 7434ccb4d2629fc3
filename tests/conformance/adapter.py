"""jevcompact behind the kit's protocol: a JSON request a line on stdin, a JSON reply a line on stdout."""

import json
import sys

import jevcompact

# Subclasses come before their bases.
ERRORS = {
    jevcompact.InvalidTranscript: "invalid_transcript",
    jevcompact.InvalidOption: "invalid_option",
    jevcompact.HistoryTooLarge: "history_too_large",
    jevcompact.JevResponseError: "bad_response",
    jevcompact.JevTooLongError: "too_long",
    jevcompact.JevAuthError: "auth",
    jevcompact.JevCreditError: "credit",
    jevcompact.JevFirewallError: "firewall",
    jevcompact.JevUnavailableError: "unavailable",
    jevcompact.JevError: "refused",
}


class CaseAsker:
    def __init__(self, script):
        self.script = script
        self.answered = []

    def ask(self, state, questions):
        if len(questions) > self.script.get("max_questions", len(questions)):
            raise jevcompact.JevTooLongError("too many questions")
        self.answered.append({"state": state, "questions": questions})
        answers, default = self.script.get("answers", {}), self.script.get("default", 1)
        return self.script.get("reply", {"answers": {name: {"noul": answers.get(name, default)} for name in questions}})


def compact(messages, options=None, asker=None):
    asker = CaseAsker(asker or {})
    result = jevcompact.compact(messages, asker, jevcompact.CompactOptions(**options or {}), format="plain")
    return {**result.to_dict(), "requests": sorted(asker.answered, key=_first_question)}


def _first_question(request):
    kind, _, number = next(iter(request["questions"])).partition("_t")
    return int(number), kind


def budget(messages, options=None):
    return jevcompact.compact_to_budget(messages, **options or {}, format="plain").to_dict()


def estimate(text):
    return {"tokens": jevcompact.estimate_tokens(text)}


def build_request(state, questions, **settings):
    url, headers, body = jevcompact.build_jev_request(state, questions, **settings)
    return {"url": url, "headers": {name.lower(): value for name, value in headers.items()}, "body": body.decode()}


def parse_response(status, body):
    return {"answers": jevcompact.parse_jev_response(status, body)["answers"]}


OPERATIONS = {each.__name__: each for each in (compact, budget, estimate, build_request, parse_response)}


def reply_to(op, **arguments):
    try:
        return OPERATIONS[op](**arguments)
    except tuple(ERRORS) as error:
        return {"error": next(name for kind, name in ERRORS.items() if isinstance(error, kind)), "message": str(error)}


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        print(json.dumps(reply_to(**json.loads(line))), flush=True)
