"""Wrong versions of the library, each with one fault, to show that the cases notice it.

A variant answers a request as `adapter.reply_to` does, and may change the request on its way in or the reply on its
way out. It knows only the kit's protocol, so no change to the library's source can break it.
"""

import copy
import json
import re
import unicodedata
from typing import Callable, NamedTuple

from .adapter import reply_to

RULE_OPERATIONS = ("compact", "budget")


class Variant(NamedTuple):
    rule: str
    name: str
    answer: Callable


VARIANTS = []


def breaks(rule, *operations):
    """Register a variant. Requests of other operations than these get the right reply."""

    def register(wrong):
        def answer(request):
            return (wrong if request["op"] in (operations or RULE_OPERATIONS) else right)(copy.deepcopy(request))

        VARIANTS.append(Variant(rule, wrong.__name__, answer))
        return wrong

    return register


# Tools for making faults.


def right(request):
    """The library's reply, with every disguise taken off."""
    return json.loads(json.dumps(reply_to(**request)), object_hook=_undisguised)


def disguise(part, **fields):
    """Show the library other values in a message, use or result. The true ones ride along in an unknown field."""
    part["true values"] = {name: part.get(name) for name in fields}
    part.update(fields)


def _undisguised(part):
    true_values = part.pop("true values", {})
    return {**part, **true_values}


def hide_from_pairing(part):
    disguise(part, tool_use_id=f"hidden {id(part)}")


def parts(document, field):
    return [part for message in document.get("messages", []) for part in message.get(field) or []]


def uses(document):
    return parts(document, "toolUses")


def results(document):
    return parts(document, "toolResults")


def halves(request):
    """Each use and result in transcript order, with the half of the same id that came before it."""
    previous = {}
    for message in request["messages"]:
        for half in [*message.get("toolUses", []), *message.get("toolResults", [])]:
            use_id = half["tool_use_id"]
            yield half, previous.get(use_id)
            previous[use_id] = half


def is_use(half):
    return half is not None and "tool" in half


def option(request, name, default=None):
    return request.get("options", {}).get(name, default)


def with_options(request, **options):
    return right({**request, "options": {**request.get("options", {}), **options}})


def replaced(document, pattern, replacement):
    """A request or a reply, with a substitution made in its JSON."""
    return json.loads(re.sub(pattern, replacement, json.dumps(document, ensure_ascii=False)))


def blind_to(request, word, stand_in):
    """The reply of a version that does not know `word`."""
    return replaced(right(replaced(request, word, stand_in)), stand_in, word)


def with_strict_threshold(request, question):
    answers = request.get("asker", {}).get("answers", {})
    for name, answer in answers.items():
        if name.startswith(question) and answer == option(request, "keep_threshold", 0.5):
            answers[name] = max(answer - 1e-9, 0)
    return right(request)


def without_stage(request, stage):
    reply = right(request)
    while reply.get("stats", {}).get("state_stage") == stage:
        reply = with_options(request, max_state_tokens=reply["stats"]["state_tokens"] - 1)
    return reply


# Text, options, pairing and pinning.


@breaks("TEXT-1")
def text_is_normalised(request):
    for result in results(request):
        result["text"] = unicodedata.normalize("NFC", result["text"])
    return right(request)


@breaks("TEXT-4", "build_request")
def json_escapes_what_is_not_ascii(request):
    reply = right(request)
    return {**reply, "body": json.dumps(json.loads(reply["body"]), separators=(",", ":"))}


@breaks("TEXT-7", "recall")
def carriage_return_ends_a_line(request):
    return right(replaced(request, r"\\r(?!\\n)", r"\\n"))


@breaks("OPT-2")
def booleans_are_numbers(request):
    options = request.get("options", {})
    return with_options(request, **{name: int(value) for name, value in options.items() if isinstance(value, bool)})


@breaks("PAIR-1")
def first_use_is_answered(request):
    for half, previous in halves(request):
        if is_use(half) and is_use(previous):
            hide_from_pairing(half)
    return right(request)


@breaks("PAIR-2")
def first_of_two_results_wins(request):
    for half, previous in halves(request):
        if previous and not is_use(half) and not is_use(previous):
            hide_from_pairing(half)
    return right(request)


@breaks("PAIR-3")
def early_result_is_an_orphan(request):
    for half, previous in halves(request):
        if previous is None and not is_use(half):
            hide_from_pairing(half)
    return right(request)


@breaks("PIN-2")
def system_prompt_takes_the_first_pin(request):
    for message in request["messages"]:
        if message["role"] == "system":
            disguise(message, role="user")
    return right(request)


@breaks("PIN-3")
def one_message_too_few_is_pinned(request):
    return with_options(request, preserve_recent_messages=max(option(request, "preserve_recent_messages", 6) - 1, 0))


# Held calls.


@breaks("USER-1")
def any_tool_with_ask_in_its_name_asks_the_user(request):
    for use in uses(request):
        if "ask" in use["tool"]:
            disguise(use, tool="ask_user")
    return right(request)


@breaks("USER-1")
def clarification_is_not_known(request):
    return blind_to(request, "clarif", "clxrif")


@breaks("USER-3")
def feedback_needs_no_error(request):
    for result in results(request):
        if "the user said:" in result["text"]:
            disguise(result, isError=True)
    return right(request)


@breaks("HOLD-1")
def protection_ignores_case(request):
    patterns = option(request, "protect_tools", [])
    return with_options(request, protect_tools=[*patterns, *(pattern.lower() for pattern in patterns)])


@breaks("HOLD-2")
def question_mark_matches_any_number_of_characters(request):
    patterns = option(request, "protect_tools", [])
    return with_options(request, protect_tools=[pattern.replace("?", "*") for pattern in patterns])


# The state and the questions.


@breaks("GOAL-1", "compact")
def given_goal_is_trimmed(request):
    return with_options(request, goal=option(request, "goal", "").strip())


@breaks("GOAL-4")
def notice_name_is_forgotten(request):
    return blind_to(request, "turn_aborted", "turn_abortxd")


@breaks("EST-3", "estimate")
def switch_to_a_digit_is_free(request):
    return right({**request, "text": re.sub("(?<=[a-z])(?=[0-9])", " ", request["text"])})


@breaks("RED-1")
def prompt_is_clipped_before_it_is_redacted(request):
    for message in request["messages"]:
        if message["role"] == "user" and len(message["text"]) > 500:
            disguise(message, text=message["text"][:499] + "…")
    return right(request)


@breaks("RED-4")
def secret_names_are_only_in_lower_case(request):
    return blind_to(request, "Password", "Pxssword")


@breaks("ROOM-2", "compact")
def exact_fit_is_refused(request):
    return with_options(request, max_state_tokens=option(request, "max_state_tokens", 25_000) - 1)


@breaks("FIT-2")
def second_stage_is_skipped(request):
    return without_stage(request, "inputs<=200")


@breaks("FIT-3")
def third_stage_is_skipped(request):
    return without_stage(request, "inputs<=60")


@breaks("FIT-8")
def runs_are_merged_across_roles(request):
    for message in request["messages"]:
        if message.get("toolUses"):
            disguise(message, role="assistant")
    return right(request)


@breaks("ASK-3", "compact")
def exactly_full_batch_is_split(request):
    return with_options(request, max_request_tokens=option(request, "max_request_tokens", 30_000) - 1)


@breaks("ASK-5", "compact")
def answers_over_one_are_clamped(request):
    asker = request.get("asker", {})
    for answers in (asker, asker.get("answers", {})):
        for name, answer in answers.items():
            if isinstance(answer, float):
                answers[name] = min(answer, 1)
    return right(request)


@breaks("WIRE-5", "parse_response")
def firewall_blames_the_key(request):
    return replaced(right(request), '"error": "firewall"', '"error": "auth"')


# Decisions and rebuild.


@breaks("DECIDE-3")
def result_must_beat_the_threshold(request):
    return with_strict_threshold(request, "result_")


@breaks("DECIDE-4")
def call_must_beat_the_threshold(request):
    return with_strict_threshold(request, "call_")


@breaks("BUILD-2", "compact")
def result_at_the_slack_is_cut(request):
    for result in results(request):
        if len(result["text"]) == option(request, "truncate_head_chars", 300) + 120:
            result["text"] += " "
    return right(request)


@breaks("BUILD-4", "compact")
def cut_of_an_excerpt_is_not_marked_after_a_numbered_gap(request):
    return replaced(right(request), r'(… lines [0-9-]+)\\n…"', r'\1"')


@breaks("BUILD-5")
def mirror_is_left_behind(request):
    for use in uses(request):
        if "text" in use:
            disguise(use, text=None)
    return right(request)


@breaks("BUILD-6")
def whitespace_keeps_a_message(request):
    for message in request["messages"]:
        if message["text"].isspace():
            disguise(message, text="said")
    return right(request)


@breaks("BUILD-7")
def emptied_results_stay(request):
    had_results = {message["text"] for message in request["messages"] if message.get("toolResults")}
    reply = right(request)
    for message in reply["messages"]:
        if message["text"] and message["text"] in had_results:
            message.setdefault("toolResults", [])
    return reply


@breaks("STAT-3")
def pinned_calls_count_as_kept(request):
    reply = right(request)
    reply["stats"]["kept"] += reply["stats"]["pinned"]
    return reply


@breaks("STAT-6")
def any_decision_to_cut_is_a_change(request):
    reply = right(request)
    return {**reply, "changed": any(decision["action"] != "keep" for decision in reply["decisions"])}


# Notes and gaps.


@breaks("NOTE-4")
def imitation_after_a_body_is_believed(request):
    for result in results(request):
        body, line_feed, last_line = result["text"].rpartition("\n")
        agreeing = re.sub(r"^\[jevcompact: [0-9]+ of", f"[jevcompact: {len(body)} of", last_line)
        result["text"] = body + line_feed + agreeing
    return right(request)


@breaks("NOTE-5")
def one_image_is_in_the_plural(request):
    return replaced(right(request), " 1 image ", " 1 images ")


@breaks("NOTE-6")
def version_one_excerpts_are_not_read(request):
    return blind_to(request, "excerpt of", "excxrpt of")


@breaks("NOTE-7", "budget")
def dropped_calls_are_not_mentioned(request):
    return replaced(right(request), "; [0-9]+ other calls? removed to save space", "")


@breaks("GAP-1", "budget")
def gaps_count_lines_from_zero(request):
    return replaced(
        right(request), "(?<=… lines )([0-9]+)-([0-9]+)", lambda gap: f"{int(gap[1]) - 1}-{int(gap[2]) - 1}"
    )


@breaks("GAP-2", "budget")
def remainder_has_no_label(request):
    return replaced(right(request), r"… result:\\n", "")


# The archive and recall.


@breaks("ARCH-1")
def error_is_saved_as_a_result(request):
    for result in results(request):
        if result.get("isError"):
            disguise(result, isError=False)
    return right(request)


@breaks("ARCH-2")
def taken_reference_is_overwritten(request):
    return right({**request, "archive": {}} if "archive" in request else request)


@breaks("ARCH-3")
def archive_that_cannot_be_written_is_passed_over(request):
    if request.pop("read_only", False):
        del request["archive"]
    return right(request)


@breaks("ARCH-5")
def any_reference_is_believed(request):
    if any("recall ref=" in result["text"] for result in results(request)):
        return {**right({**request, "archive": None}), "archive": request.get("archive")}
    return right(request)


@breaks("DROP-3", "compact")
def tiny_calls_are_dropped_without_a_note(request):
    if all(len(result["text"]) < 90 for result in results(request)):
        return {**right({**request, "archive": None}), "archive": request.get("archive")}
    return right(request)


@breaks("RECALL-1", "recall")
def start_counts_from_zero(request):
    if isinstance(request.get("start"), int):
        request["start"] += 1
    return right(request)


@breaks("RECALL-2", "recall")
def next_page_skips_a_line(request):
    return replaced(right(request), "(?<=start=)[0-9]+", lambda number: str(int(number[0]) + 1))


@breaks("RECALL-3", "recall")
def find_ignores_start(request):
    return right({**request, "start": 1} if "find" in request else request)


@breaks("RECALL-4", "recall")
def list_comes_without_its_calls(request):
    asked_for = {ref: entry for ref, entry in request["archive"].items() if ref == request["ref"]}
    return right({**request, "archive": asked_for})


# The budget rule and advice.


@breaks("BUDGET-4", "budget")
def calls_are_dropped_to_reach_keep(request):
    if option(request, "token_limit") is None and option(request, "keep") == 0:
        return with_options(request, token_limit=200)
    return right(request)


@breaks("BUDGET-8", "budget")
def keep_applies_under_the_ceiling(request):
    reply = right(request)
    return reply if reply["changed"] else with_options(request, token_limit=None)


@breaks("BUDGET-10", "budget")
def read_is_guessed_from_the_first_word(request):
    for use in uses(request):
        if use["input"].get("command", "").startswith("cat "):
            disguise(use, input={"command": "cat a"})
    return right(request)


@breaks("TRUE-1", "budget")
def exit_code_is_not_noticed(request):
    return blind_to(request, "Exit code: ", "one more row ")


@breaks("TRUE-3", "budget")
def table_loses_its_columns(request):
    return replaced(right(request), r"name,debit,credit\\n", "")


@breaks("TRUE-4", "budget")
def later_edits_are_not_noticed(request):
    for use in uses(request):
        if use["tool"] == "Edit":
            disguise(use, input={})
    return right(request)


@breaks("ADVICE-1", "budget")
def first_object_counts(request):
    first = re.search(r'\{"t[0-9].*?\}', str(request.get("advice")))
    return right({**request, "advice": first[0]} if first else request)


@breaks("ADVICE-2", "budget")
def prose_counts_as_no_advice(request):
    reply = right(request)
    return right({**request, "advice": None}) if reply.get("error") == "invalid_advice" else reply


@breaks("ADVICE-3", "budget")
def chances_over_nine_are_clamped(request):
    return right(replaced(request, r"\[[0-9]{2,}\]", "[9]"))
