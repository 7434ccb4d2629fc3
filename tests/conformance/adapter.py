"""jevcompact behind the kit's protocol: a JSON request a line on stdin, a JSON reply a line on stdout."""

import json
import sys

import jevcompact

# Subclasses come before their bases.
ERRORS = {
    jevcompact.InvalidTranscript: "invalid_transcript",
    jevcompact.InvalidOption: "invalid_option",
    jevcompact.InvalidAdvice: "invalid_advice",
    jevcompact.ArchiveError: "archive_failed",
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


class ReadOnlyArchive(dict):
    def __setitem__(self, ref, entry):
        raise OSError("the archive is read-only")


def compact(messages, options=None, asker=None, archive=None, read_only=False):
    asker = CaseAsker(asker or {})
    archive = ReadOnlyArchive(archive) if read_only else archive
    options = jevcompact.CompactOptions(**options or {})
    result = jevcompact.compact(messages, asker, options, archive=archive, format="plain")
    return {**result.to_dict(), "archive": archive, "requests": sorted(asker.answered, key=_first_question)}


def _first_question(request):
    kind, _, number = next(iter(request["questions"])).partition("_t")
    return int(number), kind


def budget(messages, options=None, advice=None, archive=None, read_only=False):
    archive = ReadOnlyArchive(archive) if read_only else archive
    result = jevcompact.compact_to_budget(messages, **options or {}, advice=advice, archive=archive, format="plain")
    return {**result.to_dict(), "archive": archive}


def advice_prompt(messages, options=None, archive=None):
    return {"prompt": jevcompact.advice_prompt(messages, **options or {}, archive=archive, format="plain")}


def recall(archive, ref, find=None, start=1):
    return {"text": jevcompact.recall(archive, ref, find, start)}


def estimate(text):
    return {"tokens": jevcompact.estimate_tokens(text)}


def build_request(state, questions, **settings):
    url, headers, body = jevcompact.build_jev_request(state, questions, **settings)
    return {"url": url, "headers": {name.lower(): value for name, value in headers.items()}, "body": body.decode()}


def parse_response(status, body):
    return {"answers": jevcompact.parse_jev_response(status, body)["answers"]}


OPERATIONS = {
    each.__name__: each for each in (compact, budget, advice_prompt, recall, estimate, build_request, parse_response)
}


def reply_to(op, **arguments):
    try:
        return OPERATIONS[op](**arguments)
    except tuple(ERRORS) as error:
        return {"error": next(name for kind, name in ERRORS.items() if isinstance(error, kind)), "message": str(error)}


def main():
    for line in sys.stdin.buffer:
        print(json.dumps(reply_to(**json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
