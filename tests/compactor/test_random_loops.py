"""In any loop and format, the view fits or the call raises, the provider accepts it, and nothing is lost."""

import copy
import random
import re

import pytest

from jevcompact import CeilingOutOfReach, Compactor, recall
from jevcompact.formats.transcript import Transcript
from tests.formats import validators
from tests.formats.stories import REJECTION, Call, Step, listing
from tests.formats.writers import WRITERS

from .loops import as_data, tokens

LIMIT = 5000
GOES_WITH_ITS_TURN = "a block that must go back unchanged was lost or changed"
FORMATS = {writer.format: name for name, writer in WRITERS.items()}.values()  # one writer of each


def random_story(seed, steps):
    """Each thing that is said, sent or returned has a mark of its own."""
    rng, story = random.Random(seed), []
    talk = rng.choice([5, 400, 600])
    for number in range(steps):
        calls = []
        for serial in range(10 * number, 10 * number + rng.choice([0, 1, 1, 1, 2, 3])):
            tool = rng.choice(["Read", "Read", "Bash", "Write", "lookup", "Bash", "Read", "guarded"])
            lines = 1 if tool == "guarded" else rng.choice([0, 3, 10, 10, 40, 400])
            body = listing(serial, rng.choice([1, 30]) if tool == "Write" else 0)
            rejection = REJECTION if rng.random() < 0.05 and lines < 40 else ""
            result = f"{rejection}{listing(serial, lines)}\nmark_r{serial}_\n{listing(serial, lines // 4)}"
            arguments = {"file_path": f"mark_a{serial}_.py", "content": body}
            extra = "image" if rng.random() < 0.05 and tool != "guarded" and not rejection else ""
            calls.append(Call(serial, f"c{serial}", tool, arguments, result, bool(rejection), extra))
        has_prompt = not story or not story[-1].calls or rng.random() < 0.2
        prompt = f"mark_p{number}_ {'please ' * rng.randrange(talk // 2)}" if has_prompt else ""
        text = (
            f"mark_t{number}_ {'so ' * rng.randrange(2 * talk)}" if not story or not calls or rng.random() < 0.6 else ""
        )
        oddity = rng.choice(["", "", "", "", "split", "interleaved", "late thinking", "server tool"])
        story.append(Step(prompt, text, calls, rng.random() < 0.5, oddity))
    return story


def text_of(messages, format):
    parts = []
    for entry in Transcript(messages, format).entries:
        parts += [entry.text, *(use.input_json for use in entry.uses), *(output.text for output in entry.outputs)]
    return "\n".join(parts)


def view_of(compactor, messages):
    try:
        view = compactor(messages)
    except CeilingOutOfReach as error:
        assert tokens(error.result.messages) > LIMIT
        return error.result.messages
    assert tokens(view) <= LIMIT
    return view


def check_loop(name, seed, steps):
    write, validator, format = WRITERS[name]
    story, archive = random_story(seed, steps), {}

    def summarizer(messages, prompt):
        assert tokens(messages) <= LIMIT
        return "Much was done."

    def compactor(archive):
        return Compactor(LIMIT, archive=archive, summarizer=summarizer, protect_tools=["guarded"], format=format)

    storing, steady = compactor({}), compactor(archive)
    history, stored = [], []
    for turn in range(1, len(story) + 1):
        known, history = len(history), write(story[:turn])
        if name == "claude-code":
            history.pop()  # the row that closes a log
        given, untouched = [*stored, *history[known:]], copy.deepcopy(history)
        stored = view_of(storing, given)
        complaints = validators.new_complaints(validator, as_data(given), as_data(stored))
        assert set(complaints) <= {GOES_WITH_ITS_TURN}
        assert view_of(steady, history) == stored
        assert history == untouched
    assert view_of(compactor(archive), history) == stored

    shown = text_of(stored, format)
    refs = set(re.findall(r"recall ref=(\w+)", shown))
    for mark in set(re.findall(r"mark_\w+_", text_of(history, format))):
        if mark not in shown:
            hits = [recall(archive, ref, find=mark.removeprefix("mark")) for ref in refs]
            assert any(mark in hit for hit in hits), mark


@pytest.mark.parametrize(("seed", "name"), list(enumerate(FORMATS)))
def test_a_view_fits_obeys_its_provider_and_loses_nothing_however_the_history_is_kept(name, seed):
    check_loop(name, seed, steps=13)
