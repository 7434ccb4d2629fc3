"""The Compactor keeps a loop under its ceiling with a stable prefix, however the caller keeps the history."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jevcompact import (
    ArchiveError,
    CeilingOutOfReach,
    Compactor,
    FolderArchive,
    InvalidOption,
    InvalidTranscript,
    advice_prompt,
    compact_to_budget,
    recall,
)
from jevcompact.core.tokens import context_tokens
from tests.formats import validators
from tests.formats.helpers import assistant, text, thinking, tool_result, tool_use, user
from tests.formats.stories import listing, plain_story, stories
from tests.formats.writers import WRITERS

LIMIT = 12_000
MARK = {"type": "ephemeral"}


def exchange(number):
    """A reply with thinking and one read, and its result."""
    use = tool_use(f"c{number}", input={"path": f"part_{number}.py"})
    return [assistant(thinking(f"s{number}"), use), user([tool_result(f"c{number}", listing(number, 30))])]


def history_of(turns, first=0):
    history = [user("Read every part.")]
    for number in range(first, first + turns):
        history += exchange(number)
    return history


def views_of(compactor, history):
    """What the compactor returns on each turn of a loop that passes the full history."""
    return [compactor(history[:end]) for end in range(1, len(history) + 1, 2)]


def tokens(messages):
    return compact_to_budget(messages, keep=1).stats.tokens_before


def as_data(messages):
    return compact_to_budget(messages, keep=1).to_dict()["messages"]


def prefix_changes(views):
    return sum(later[: len(earlier)] != earlier for earlier, later in zip(views, views[1:]))


def blocks(messages):
    return [block for message in messages if isinstance(message["content"], list) for block in message["content"]]


def without_marks(messages):
    messages = copy.deepcopy(messages)
    for block in blocks(messages):
        block.pop("cache_control", None)
    return messages


class Advisor:
    def __init__(self, reply="{}"):
        self.reply = reply
        self.questions = []

    def __call__(self, messages, prompt):
        self.questions.append((messages, prompt))
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply


# Ways to keep the history. Each takes the history, which it may change, and returns what is sent.


def stores_the_view(compactor, history):
    history[:] = compactor(history)
    return history


def passes_its_list(compactor, history):
    return compactor(history)


def passes_a_tuple(compactor, history):
    return compactor(tuple(history))


def passes_fresh_copies(compactor, history):
    return compactor(json.loads(json.dumps(history)))


def stores_every_third_view(compactor, history):
    return stores_the_view(compactor, history) if len(history) % 3 == 0 else compactor(history)


def moves_marks_in_the_history(compactor, history):
    for block in blocks(history):
        block.pop("cache_control", None)
    for message in history[1:][-2:] + history[1:][-9:-8]:
        message["content"][-1]["cache_control"] = MARK
    view = compactor(history)
    assert json.dumps(view).count("cache_control") == json.dumps(history).count("cache_control")
    return view


def marks_the_view(compactor, history):
    view = compactor(copy.deepcopy(history))
    assert "cache_control" not in json.dumps(view)
    for message in view[1:][-2:]:
        message["content"][-1]["cache_control"] = MARK
    return view


def run_loop(keeps_history, turns=40, **options):
    compactor, history, views = Compactor(LIMIT, **options), history_of(0), []
    for number in range(turns):
        views.append(without_marks(keeps_history(compactor, history)))
        history += exchange(number)
    return views


@pytest.mark.parametrize(
    "keeps_history",
    [
        stores_the_view,
        passes_its_list,
        passes_a_tuple,
        passes_fresh_copies,
        stores_every_third_view,
        moves_marks_in_the_history,
        marks_the_view,
    ],
)
def test_the_model_gets_the_same_however_the_history_is_kept(keeps_history):
    expected, history = [], history_of(0)
    for number in range(40):
        expected.append(compact_to_budget(history, token_limit=LIMIT).messages)
        history = expected[-1] + exchange(number)

    advisor = Advisor(reply="No advice.")
    views = run_loop(keeps_history, advisor=advisor)
    assert views == expected
    assert max(map(tokens, views)) <= LIMIT
    assert 3 <= prefix_changes(views) == len(advisor.questions) <= 10


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_takes_few_steps_on_fresh_copies_of_the_full_history(name):
    writer, story, advisor = WRITERS[name], plain_story(24), Advisor()
    compactor = Compactor(LIMIT, advisor=advisor)
    for turn in range(1, len(story) + 1):
        history = writer.write(story[:turn])
        view = compactor(history)
        assert tokens(view) <= LIMIT
        assert validators.new_complaints(writer.validator, as_data(history), as_data(view)) == []
    assert 2 <= len(advisor.questions) <= 8


@settings(max_examples=40)
@given(stories(), st.sampled_from(sorted(WRITERS)), st.sampled_from([1500, 4000]))
def test_a_view_is_under_the_ceiling_or_raises_and_asking_again_changes_nothing(story, name, limit):
    compactor = Compactor(limit, preserve_recent_messages=1)
    for turn in range(1, len(story) + 1):
        history = WRITERS[name].write(story[:turn])
        try:
            view = compactor(history)
        except CeilingOutOfReach as error:
            assert tokens(error.result.messages) > limit
        else:
            assert tokens(view) <= limit
            assert compactor(copy.deepcopy(history)) == view
        assert history == WRITERS[name].write(story[:turn])


def test_a_model_that_binds_thinking_accepts_every_view_and_keeps_its_newest_thinking():
    history = history_of(40)
    views = views_of(Compactor(LIMIT), history)
    for number, (before, view) in enumerate(zip(views, views[1:])):
        reply = exchange(number)[0]
        assert validators.anthropic(view, [*before, reply]) == []
        assert (view[-2] == reply) == (view[: len(before)] == before)


def test_messages_that_no_step_edited_are_the_callers_newest_objects():
    compactor, history = Compactor(LIMIT), history_of(20)
    compactor(history)
    fresh = copy.deepcopy(history)
    view = compactor(fresh)
    untouched = [message for message in view if message in fresh]
    assert 0 < len(untouched) < len(view)
    assert {id(message) for message in untouched} <= {id(message) for message in fresh}


def test_the_view_is_a_new_list_even_when_nothing_changed():
    history = history_of(1)
    assert Compactor(LIMIT)(history) is not history


def test_changed_and_last_step_tell_what_happened():
    compactor, history = Compactor(LIMIT), history_of(20)
    compactor(history[:3])
    assert (compactor.changed, compactor.last_step) == (False, None)
    view = compactor(history)
    step = compactor.last_step
    assert compactor.changed
    assert step.messages == view
    compactor(history)
    assert compactor.changed
    compactor(view)
    assert not compactor.changed
    assert compactor.last_step is step


def test_a_turn_without_a_step_counts_only_the_new_messages():
    counted = []
    compactor = Compactor(LIMIT, count_tokens=lambda text: counted.append(text) or context_tokens(text))
    compactor(history_of(20))
    counted.clear()
    compactor(history_of(21))
    assert [text for text in counted if "load_" in text] == [listing(20, 30)]


def test_what_the_provider_has_summarised_is_read_once_and_counts_again_after_a_rewind():
    counted = []
    compactor = Compactor(LIMIT, count_tokens=lambda text: counted.append(text) or context_tokens(text))
    history = [*history_of(20), assistant({"type": "compaction", "content": "Parts were read."}), user("Go on.")]
    assert compactor(history) == history
    counted.clear()
    assert compactor(history) == history
    assert counted == []
    assert tokens(compactor(history[:-2])) <= LIMIT


# Rewinds and edits


@pytest.mark.parametrize("turn", [0, 5, 14, 25, 39])
def test_a_rewind_gives_the_view_that_the_model_had_then(turn):
    advisor = Advisor()
    compactor, history = Compactor(LIMIT, advisor=advisor), history_of(40)
    views = views_of(compactor, history)
    advisor.questions.clear()
    assert compactor(history[: 2 * turn + 1]) == views[turn]
    assert advisor.questions == []


def test_after_a_rewind_the_other_branch_leaves_no_trace():
    compactor, history = Compactor(LIMIT), history_of(40)
    views_of(compactor, history)
    branch = history[:31] + history_of(25, first=100)[1:]
    views = [compactor(branch[:end]) for end in range(31, len(branch) + 1, 2)]
    assert views == views_of(Compactor(LIMIT), branch)[15:]


def test_a_prompt_edited_in_place_is_sent_and_takes_no_step():
    compactor, history = Compactor(LIMIT), history_of(40)
    view = views_of(compactor, history)[-1]
    history[0]["content"] = "Read each part."
    assert compactor(history) == [user("Read each part."), *view[1:]]


@pytest.mark.parametrize("index", [2, 30, 60, 80])
def test_nothing_of_a_result_edited_in_place_is_sent_again(index):
    compactor, history = Compactor(LIMIT), history_of(40)
    views_of(compactor, history)
    history[index]["content"][0]["content"] = "Withheld."
    view = compactor(history)
    assert f"load_{index // 2 - 1}_" not in json.dumps(view)
    assert tokens(view) <= LIMIT


def test_a_step_is_forgotten_whole_when_one_of_its_calls_is_edited():
    compactor, history = Compactor(LIMIT), history_of(20)
    views_of(compactor, history)
    edited = next(index for index in range(2, 20, 2) if history[index] not in compactor(history))
    history[edited]["content"][0]["content"] = "Withheld."
    assert compactor(history) == Compactor(LIMIT)(history)


def test_a_message_that_grows_in_place_is_counted_again():
    compactor, history = Compactor(LIMIT), history_of(6)
    assert compactor(history) == history
    history[2]["content"][0]["content"] = listing(0, 600)
    assert tokens(compactor(history)) <= LIMIT


@pytest.mark.parametrize("start", [1, 21, 71])
def test_deleting_an_exchange_leaves_no_orphan(start):
    compactor, history = Compactor(6000), history_of(40)
    views_of(compactor, history)
    del history[start : start + 2]
    view = compactor(history)
    assert [complaint for complaint in validators.anthropic(view, history) if "thinking" not in complaint] == []
    assert tokens(view) <= 6000


@pytest.mark.parametrize("stores", [True, False])
def test_calls_that_are_all_alike_are_told_apart(stores):
    compactor, history, expected = Compactor(5000, preserve_recent_messages=2), [], []
    for turn in range(60):
        prompt = user(f"It is now 10:{turn:02}.")
        history = [prompt, *history[1:], *exchange(0)]
        expected = [prompt, *expected[1:], *exchange(0)]
        expected = compact_to_budget(expected, token_limit=5000, preserve_recent_messages=2).messages
        assert compactor(history) == expected
        if stores:
            history = compactor(history)


class Record:
    """Like many SDKs' classes, it has no `==` of its own."""

    def __init__(self, **fields):
        vars(self).update(fields)


def test_objects_are_remembered_by_content_and_may_carry_anything():
    class Array:
        __slots__ = ()

        def __eq__(self, other):
            raise ValueError("the truth value of an array is ambiguous")

    history = [Record(**message) for message in history_of(20)]
    history[2].artifact = Record(message=history[2], values=Array())
    advisor = Advisor()
    compactor = Compactor(LIMIT, advisor=advisor)
    compactor(history)
    compactor(copy.deepcopy(history))
    assert len(advisor.questions) == 1

    history[4].content = [tool_result("c1", "Withheld.")]
    assert "load_1_" not in repr([vars(message) for message in compactor(history)])


# Memory and sharing


def test_threads_that_share_a_compactor_each_get_their_own_conversation():
    compactor = Compactor(LIMIT)
    histories = [history_of(16, first) for first in (100, 200, 300)]
    with ThreadPoolExecutor(3) as pool:
        loops = list(pool.map(lambda history: views_of(compactor, history), histories))
    for hundreds, history, views in zip("123", histories, loops):
        assert max(map(tokens, views)) <= LIMIT
        assert {block["id"][1] for block in blocks(views[-1]) if "id" in block} == {hundreds}
        assert views[-1][-1] is history[-1]


# The advisor


def test_the_advisor_gets_the_view_that_the_model_last_had_and_a_prompt_that_fits_it():
    advisor = Advisor()
    views = run_loop(passes_its_list, advisor=advisor)
    assert len(advisor.questions) > 1
    for messages, prompt in advisor.questions:
        assert messages[:-2] in views
        assert prompt == advice_prompt(messages, token_limit=LIMIT)


def test_advice_decides_what_stays():
    history = history_of(20)
    assert history[4] not in Compactor(LIMIT)(history)
    assert history[4] in Compactor(LIMIT, advisor=Advisor('{"t2": [9]}'))(history)


@pytest.mark.parametrize("reply", ["I cannot say.", "", None, 7, TimeoutError("no reply")])
def test_without_usable_advice_the_step_is_taken_and_a_warning_logged(reply, caplog):
    history = history_of(20)
    assert Compactor(LIMIT, advisor=Advisor(reply))(history) == Compactor(LIMIT)(history)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_an_interrupted_step_leaves_the_memory_as_it_was():
    def advisor(messages, prompt):
        if interrupts:
            raise interrupts.pop()
        return "{}"

    interrupts = []
    compactor, history = Compactor(LIMIT, advisor=advisor), history_of(40)
    view = views_of(compactor, history)[-1]
    interrupts.append(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        views_of(compactor, history_of(60))
    assert compactor(history) == view


# Errors and the archive


def test_a_ceiling_out_of_reach_raises_on_every_turn_with_a_stable_best_result():
    advisor = Advisor()
    compactor = Compactor(LIMIT, advisor=advisor)
    history = [*history_of(12), assistant(text("Many words. " * 4000)), user("Go on.")]
    best = []
    for _ in range(3):
        with pytest.raises(CeilingOutOfReach) as raised:
            compactor(history)
        best.append(raised.value.result.messages)
    assert LIMIT < tokens(best[0]) < tokens(history)
    assert best[0] == best[1] == best[2]
    assert advisor.questions == []
    assert compactor([user("A summary.")]) == [user("A summary.")]


def test_text_removed_at_the_first_step_is_recalled_after_many():
    archive = {}
    views = run_loop(passes_its_list, archive=archive)
    assert listing(0, 30) not in [block.get("content") for block in blocks(views[-1])]
    assert any(listing(0, 30) in recall(archive, ref) for ref in archive)


def test_a_step_that_cannot_be_archived_is_not_remembered(tmp_path):
    folder = tmp_path / "archive"
    compactor, history = Compactor(LIMIT, archive=FolderArchive(folder)), history_of(20)
    folder.write_text("a file in the way")
    with pytest.raises(ArchiveError):
        compactor(history)
    folder.unlink()
    assert compactor(history) != history
    assert list(folder.iterdir())


def test_a_malformed_message_is_named_by_its_place_in_the_callers_list():
    compactor, history = Compactor(6000), history_of(40)
    assert len(compactor(history)) < len(history)
    with pytest.raises(InvalidTranscript, match="message 81"):
        compactor([*history, {"role": "assistant", "content": [{"type": "tool_use"}]}])


@pytest.mark.parametrize("messages", [None, "Hello.", {"messages": []}])
def test_anything_but_a_list_of_messages_is_refused(messages):
    with pytest.raises(InvalidTranscript, match="messages must be"):
        Compactor(LIMIT)(messages)


async def async_advisor(messages, prompt):
    return "{}"


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("token_limit", None),
        ("token_limit", 0),
        ("advisor", "a model"),
        ("advisor", async_advisor),
        ("archive", "a folder"),
        ("asker", 1),
        ("keep", 2),
        ("format", "unheard-of"),
        ("thinking", True),
    ],
)
def test_a_bad_option_is_refused_before_the_first_turn(option, value):
    with pytest.raises(InvalidOption, match=option):
        Compactor(**{"token_limit": LIMIT, option: value})


def test_a_passing_reminder_does_not_make_a_full_history_forget_its_drops():
    def changes(stores):
        compactor, history, views = Compactor(LIMIT, thinking="keep"), history_of(1), []
        for number in range(1, 120):
            views.append(compactor([*history, user("Be brief.")])[:-1])
            call = [assistant(tool_use(f"toolu_{number}")), user([tool_result(f"toolu_{number}", listing(number, 9))])]
            history = [*(views[-1] if stores else history), *call]
        assert compactor.last_step.stats.calls_dropped
        return prefix_changes(views)

    assert changes(stores=False) == changes(stores=True)
