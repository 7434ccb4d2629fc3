"""The promises, for both rules and every format. Each generated run is held to all of them."""

import copy
import inspect
import json
import os
import re
import socket
import subprocess
import sys
from dataclasses import asdict, is_dataclass, replace
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jevcompact import CompactOptions, ScriptedAsker, compact, compact_to_budget
from tests.formats import validators
from tests.formats.stories import PRIVATE, REJECTION, SAID, SECRET, plain_story, stories
from tests.formats.writers import WRITERS

NOTE = re.compile(r"^\[jevcompact: .*\]$", re.MULTILINE)
ANNOUNCEMENT = re.compile(r"\d calls? removed to save space")
LIST = re.compile(r"(?m)^\[jevcompact: (?:\d+ calls? removed|recall ref).*")
LINKS = ("parentUuid", "leafUuid")

every_format = pytest.mark.parametrize("name", WRITERS)
examples = settings(max_examples=int(os.environ.get("EXAMPLES", 8)))  # for each format
recent_counts = st.sampled_from([1, 0, 2, 3, 6])
thinking_modes = st.sampled_from(["auto", "drop", "keep"])


def as_data(item):
    if not is_dataclass(item):
        return item
    fields = asdict(item)
    return {**fields, "toolUses": fields.pop("tool_uses"), "toolResults": fields.pop("tool_results")}


def walk(value):
    yield value
    if isinstance(value, (dict, list, tuple)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from walk(child)


def without(value, unwanted):
    if isinstance(value, dict):
        return {key: without(child, unwanted) for key, child in value.items() if key not in LINKS}
    if isinstance(value, (list, tuple)):
        return [without(child, unwanted) for child in value if not (isinstance(child, dict) and unwanted(child))]
    return value


def is_thinking(block):
    return block.get("type", block.get("part_kind")) in validators.THINKING or "reasoningContent" in block


def arguments_of(use):
    use = use.get("function", use)
    encoded = use.get("arguments", use.get("args"))
    if isinstance(encoded, str) and use.get("type") != "invalid_tool_call":
        return json.loads(encoded)
    return use.get("input", encoded)


def content_of(result):
    """A result as a list of parts, in which text is {"text": ...}."""
    if "response" in result:
        content = [*result["response"].values(), *result.get("parts", ())]
    else:
        content = next(result[key] for key in ("text", "content", "output") if key in result)
    parts = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def text_of(result):
    return "\n".join(part["text"] for part in content_of(result) if "text" in part)


def is_text_or_image(part):
    return "text" in part or "image" in json.dumps(part)


class View:
    """A transcript by its marks. `uses` has every copy of each call."""

    def __init__(self, messages):
        self.data = [as_data(message) for message in messages]
        self.items = {item["x_item"]: item for item in self.data}
        self.objects = dict(zip(self.items, messages))
        self.uses, self.results, self.turns_of, self.said, self.strings = {}, {}, {}, [], []
        for item in self.data:
            for value in walk(item):
                if isinstance(value, str):
                    self.strings.append(value)
                    self.said += [(item["x_item"], value)] if value.startswith(SAID) else []
                elif isinstance(value, dict) and (serial := value.get("x_use", value.get("x_result"))) is not None:
                    self.turns_of.setdefault(serial, set()).add(item["x_turn"])
                    if "x_use" in value:
                        self.uses.setdefault(serial, []).append(value)
                    else:
                        self.results[serial] = value

    def call(self, serial):
        return self.uses.get(serial), self.results.get(serial)

    def size(self, serial):
        result = self.results.get(serial, {"text": ""})
        images = sum("text" not in part for part in content_of(result))
        inputs = [json.dumps(arguments_of(use), ensure_ascii=False) for use in self.uses.get(serial, [])[:1]]
        return len("".join(inputs)) + len(text_of(result)) + 1000 * images


class Run:
    """One compaction. `rule` takes messages and the keywords that both rules share."""

    def __init__(self, name, story, rule, recent, thinking, asker=None):
        self.writer, self.recent, self.thinking, self.asker = WRITERS[name], recent, thinking, asker
        self.calls = [call for step in story for call in step.calls]
        self.compact = partial(rule, preserve_recent_messages=recent, thinking=thinking)
        self.messages = self.writer.write(story)
        self.snapshot = copy.deepcopy(self.messages)
        self.result = self.compact(self.messages)
        self.before, self.after = View(self.snapshot), View(self.result.messages)
        self.again = self.compact(self.result.messages)

    def lone_calls(self):
        """Those whose id nothing else has, so that there is one way to pair them."""
        ids = [call.id for call in self.calls]
        return [call for call in self.calls if ids.count(call.id) == 1]


def text_is_verbatim(run):
    assert run.after.said == run.before.said


def the_users_words_in_results_stay(run):
    reasons = {each.tool_use_id: each.reason for each in run.result.decisions}
    for call in run.lone_calls():
        if call.tool == "AskUserQuestion" or (call.result or "").startswith(REJECTION):
            assert run.after.call(call.serial) == run.before.call(call.serial)
            assert reasons.get(call.id, "pinned") in ("user_text", "pinned")


def pinned_messages_are_untouched(run):
    turns = sorted({item["x_turn"] for item in run.before.data} - {None})
    first = next(run.before.items[at]["x_turn"] for at, text in run.before.said if "by the user" in text)
    pinned = {turn for turn in turns if turn <= first} | set(turns[::-1][: run.recent])
    may_go = is_thinking if run.thinking != "keep" else lambda block: False
    for at, item in run.before.items.items():
        if item["x_turn"] in pinned:
            old, new = without(item, may_go), without(run.after.items.get(at), may_go)
            lists = [each.get("content", each.get("parts")) for each in walk(old) if isinstance(each, dict)]
            emptied = old != item and [] in lists
            if old.get("thinking_blocks") == []:
                new = {"thinking_blocks": [], **new}
            assert new == old or (emptied and (new is None or "" in walk(new)))
    for call in run.lone_calls():
        if run.before.turns_of[call.serial] & pinned:
            assert run.after.call(call.serial) == run.before.call(call.serial)


def no_orphan_is_made(run):
    lone = run.lone_calls()
    for call in lone:
        use, result = run.after.call(call.serial)
        if call.input is None or call.result is None:
            assert (use, result) == run.before.call(call.serial)
        else:
            assert (use is None) == (result is None)
    lost_uses = [c.id for c in run.calls if c.serial in run.before.uses.keys() - run.after.uses.keys()]
    lost_results = [c.id for c in run.calls if c.serial in run.before.results.keys() - run.after.results.keys()]
    assert sorted(lost_uses) == sorted(lost_results)


def the_unknown_passes_through(run):
    def unknown(view):
        parts = [part for result in view.results.values() for part in content_of(result)]
        rows = [without(item, is_thinking) for item in view.data if item["x_turn"] is None]
        hosted = [value for value in view.strings if re.fullmatch(r"(s|ws_)\d+", value)]
        return [part for part in parts if not is_text_or_image(part)], rows, hosted

    assert unknown(run.after) == unknown(run.before)
    for serial, result in run.after.results.items():
        # Gemini keeps a result's images in `parts`.
        assert list(result) == [key for key in run.before.results[serial] if key != "parts" or key in result]


def the_input_is_not_mutated(run):
    assert run.messages == run.snapshot


def unchanged_messages_are_the_same_objects(run):
    for at, message in run.after.objects.items():
        assert (message is run.messages[at]) == (message == run.messages[at])
        assert type(message) is type(run.messages[at])


def the_provider_accepts_it(run):
    validator = run.writer.validator
    if "binds_thinking" in inspect.signature(validator).parameters:
        validator = partial(validator, binds_thinking=run.thinking != "keep")
    assert validators.new_complaints(validator, run.before.data, run.after.data) == []
    assert list(run.after.items) == sorted(run.after.items)


def no_call_grows(run):
    """Except for the one that carries the list."""
    growth = {call.serial: run.after.size(call.serial) - run.before.size(call.serial) for call in run.calls}
    grown = [call.serial for call in run.lone_calls() if growth[call.serial] > 0]
    assert len(grown) <= 1
    assert all(LIST.search(text_of(run.after.results[serial])) for serial in grown)
    assert sum(growth.values()) <= 0 or run.result.stats.calls_dropped


def the_same_input_gives_the_same_output(run):
    second = run.compact(run.snapshot)
    assert (second.messages, second.decisions) == (run.result.messages, run.result.decisions)
    assert replace(second.stats, ms=0) == replace(run.result.stats, ms=0)


def notes_are_single_and_in_results(run):
    harder = compact_to_budget(run.result.messages, keep=0.4, preserve_recent_messages=run.recent)
    for view in (run.after, View(run.again.messages), View(harder.messages)):
        texts = {serial: text_of(result) for serial, result in view.results.items()}
        mirrors = [use.get("text") for copies in view.uses.values() for use in copies]
        assert {text for text in view.strings if "[jevcompact" in text} <= {*texts.values()}
        assert {text for text in mirrors if text} <= {*texts.values(), *run.before.strings}
        for serial, text in texts.items():
            notes = NOTE.findall(LIST.sub("", text))
            assert len(notes) <= 1 and len(LIST.findall(text)) <= 1
            assert notes or LIST.search(text) or text == text_of(run.before.results[serial])
            for note in notes:
                assert len(note) < 250
                assert f" {len(text_of(run.before.results[serial]))} chars" in note


def arguments_are_whole_or_absent(run):
    for serial, copies in run.after.uses.items():
        assert len(copies) == len(run.before.uses[serial])
        pairs = [(arguments_of(new), arguments_of(old)) for new, old in zip(copies, run.before.uses[serial])]
        for new, old in pairs:
            assert new == old or all(old[key] == value for key, value in new.items())
        assert len({tuple(new) for new, _ in pairs if isinstance(new, dict)}) <= 1


def no_result_or_secret_is_sent(run):
    if run.asker:
        sent = json.dumps(run.asker.requests)
        assert PRIVATE not in sent
        assert SECRET not in sent


def the_stats_agree_with_the_next_run(run):
    stats, following = run.result.stats, run.again.stats
    assert (stats.tokens_after, stats.chars_after) == (following.tokens_before, following.chars_before)
    thoughts = [sum(map(view.strings.count, validators.THINKING)) for view in (run.before, run.after)]
    if run.writer.format == "anthropic":
        assert stats.thinking_removed == thoughts[0] - thoughts[1]


PROMISES = [
    text_is_verbatim,
    the_users_words_in_results_stay,
    pinned_messages_are_untouched,
    no_orphan_is_made,
    the_unknown_passes_through,
    the_input_is_not_mutated,
    unchanged_messages_are_the_same_objects,
    the_provider_accepts_it,
    no_call_grows,
    the_same_input_gives_the_same_output,
    notes_are_single_and_in_results,
    arguments_are_whole_or_absent,
    no_result_or_secret_is_sent,
    the_stats_agree_with_the_next_run,
]


def the_ceiling_is_met_or_reported(run, limit):
    stats = run.result.stats
    assert stats.fits == (stats.tokens_after <= limit)
    if not stats.fits:
        assert stats.floor_tokens > limit
    if stats.tokens_before <= limit:
        assert run.result.messages == run.messages


def dropped_calls_are_announced(run):
    announced = any(ANNOUNCEMENT.search(text_of(result)) for result in run.after.results.values())
    assert announced == (run.result.stats.calls_dropped > 0)


def a_second_call_changes_nothing(run):
    assert run.again.messages == run.result.messages


def check(run):
    for promise in PROMISES:
        promise(run)


@pytest.fixture(autouse=True)
def nothing_leaves_the_machine(scratch_home, monkeypatch):
    """A key in the environment is no reason to open a socket."""
    monkeypatch.setenv("TYPESAFE_API_KEY", "unused")
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("a socket was opened"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a host was looked up"))


@every_format
@examples
@given(
    story=stories(),
    actions=st.lists(st.sampled_from([(0.1, 0.1), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9)]), min_size=3, max_size=5),
    head=st.sampled_from([300, 40, 0]),
    recent=recent_counts,
    thinking=thinking_modes,
)
def test_the_threshold_rule(name, story, actions, head, recent, thinking):
    answers = {
        f"{question}_t{n}": answer
        for n in range(1, 25)
        for question, answer in zip(("call", "result"), actions[n % len(actions)])
    }
    asker = ScriptedAsker(answers)

    def rule(messages, thinking, **options):
        return compact(messages, asker, CompactOptions(truncate_head_chars=head, **options), thinking=thinking)

    check(Run(name, story, rule, recent, thinking, asker))


@every_format
@examples
@given(
    story=stories(),
    keep=st.sampled_from([0.3, 0, 0.05, 0.15, 0.6, 0.9]),
    asks=st.booleans(),
    advice=st.sampled_from([None, "{}", '{"t1": [9], "t2": [1], "t4": [6, "part_3"]}']),
    recent=recent_counts,
    thinking=thinking_modes,
)
def test_the_budget_rule(name, story, keep, asks, advice, recent, thinking):
    archive = None if asks else {}
    asker = ScriptedAsker({"result_t1": 0.9, "result_t3": 0.1}, 0.5) if asks else None
    run = Run(
        name,
        story,
        partial(compact_to_budget, keep=keep, asker=asker, advice=advice, archive=archive),
        recent,
        thinking,
        asker,
    )
    check(run)
    dropped_calls_are_announced(run)


@every_format
@examples
@given(
    story=stories(),
    share=st.sampled_from([0.5, 0.01, 0.2, 0.35, 0.7, 0.95, 1]),
    keep=st.sampled_from([None, 0, 0.8, 1]),
    recent=recent_counts,
    thinking=thinking_modes,
)
def test_the_budget_rule_under_a_ceiling(name, story, share, keep, recent, thinking):
    limit = max(1, int(share * compact_to_budget(WRITERS[name].write(story), keep=1).stats.tokens_before))
    run = Run(name, story, partial(compact_to_budget, keep=keep, token_limit=limit), recent, thinking)
    check(run)
    the_ceiling_is_met_or_reported(run, limit)
    dropped_calls_are_announced(run)
    if run.result.stats.fits:  # or else what has gone may let another call go
        a_second_call_changes_nothing(run)


@every_format
@pytest.mark.parametrize("thinking", ["auto", "drop", "keep"])
def test_no_more_calls_go_than_the_ceiling_needs_when_their_thinking_goes_too(name, thinking):
    written = json.dumps(list(map(as_data, WRITERS[name].write(plain_story(100, thinking=True)))))
    messages = json.loads(re.sub('"(signature|sealed) ', r'"\1 ' + "x" * 1200, written))
    limit = compact_to_budget(messages, token_limit=1, thinking=thinking).stats.floor_tokens + 15_000
    stats = compact_to_budget(messages, token_limit=limit, thinking=thinking).stats
    assert 0.4 * limit < stats.tokens_after <= limit


def test_reasoning_that_goes_with_dropped_calls_is_counted():
    messages = WRITERS["openai-chat"].write(plain_story(100))
    for message in messages:
        if message["role"] == "assistant":
            message["reasoning_content"] = "Let me think about this step. " * 25
    stats = compact_to_budget(messages, token_limit=20_000).stats
    assert stats.tokens_after == pytest.approx(0.5 * 20_000, rel=0.05)
    assert stats.thinking_removed == stats.calls_dropped > 0


@every_format
def test_the_stories_are_valid_and_do_get_compacted(name):
    """Otherwise the properties above would hold for want of anything to check."""
    run = Run(name, plain_story(thinking=True), compact_to_budget, 2, "drop")
    assert run.writer.validator(run.before.data, run.before.data) == []
    assert run.result.stats.excerpted + run.result.stats.calls_dropped >= 5
    check(run)


def test_the_hash_seed_changes_nothing():
    script = (
        "from tests.test_promises import *\n"
        "for writer in WRITERS.values():\n"
        "    messages = writer.write(plain_story(12, thinking=True))\n"
        "    for result in compact_to_budget(messages), compact(messages, ScriptedAsker({'call_t2': 1}, 0)):\n"
        "        print(ascii((result.messages, result.decisions)))\n"
    )
    root = Path(__file__).parents[1]
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], cwd=root, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
    assert b"[jevcompact: " in outputs.pop()
