"""The model gets the same views however the caller keeps the history, and whichever process makes them."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from jevcompact import ArchiveError, Compactor, FolderArchive
from jevcompact.compactor.memory import Records
from jevcompact.core.tokens import context_tokens
from tests.formats import validators
from tests.formats.helpers import assistant, tool_result, tool_use, user
from tests.formats.stories import listing

from .loops import LIMIT, Model, blocks, exchange, history_of, prefix_changes, tokens, views_of

MARK = {"type": "ephemeral"}
TURNS = 26


def without_marks(messages):
    messages = copy.deepcopy(messages)
    for block in blocks(messages):
        block.pop("cache_control", None)
    return messages


def steps_in(archive):
    return [key for key, entry in archive.items() if entry.startswith("jevcompact step, version 1, sha256")]


# Ways to keep the history. Each takes the history, which it may change, and returns what is sent.


def stores_the_view(compactor, history):
    history[:] = compactor(history)
    return history


def passes_fresh_copies(compactor, history):
    return compactor(tuple(json.loads(json.dumps(history))))


def stores_some_views(compactor, history):
    return stores_the_view(compactor, history) if len(history) % 3 == 0 else compactor(history)


def moves_marks_in_the_history(compactor, history):
    for block in blocks(history):
        block.pop("cache_control", None)
    for message in history[1:][-2:]:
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


def has_a_clock_in_the_first_message(compactor, history):
    clock = user(f"Read every part. It is 10:{len(history):02}.")
    first, *others = compactor([clock, *history[1:]])
    assert first is clock
    return [history[0], *others]


@pytest.mark.parametrize("is_new_each_turn", [False, True])
@pytest.mark.parametrize(
    "keeps_history",
    [
        stores_the_view,
        passes_fresh_copies,
        stores_some_views,
        moves_marks_in_the_history,
        marks_the_view,
        has_a_clock_in_the_first_message,
    ],
)
def test_a_step_is_taken_once_and_holds_until_the_next(keeps_history, is_new_each_turn):
    archive, advisor, history, views = {}, Model(), history_of(0), []
    compactor = Compactor(LIMIT, archive=archive, advisor=advisor)
    for number in range(TURNS):
        if is_new_each_turn:
            compactor = Compactor(LIMIT, archive=archive, advisor=advisor)
        views.append(without_marks(keeps_history(compactor, history)))
        history += exchange(number)
    assert max(map(tokens, views)) <= LIMIT
    assert 2 <= prefix_changes(views) == len(advisor.questions) <= 5


def test_long_lived_workers_that_take_turns_follow_each_others_steps():
    archive, history, counted, views = {}, history_of(TURNS), None, []
    workers = [Compactor(LIMIT, archive=archive, advisor=Model()) for _ in range(2)]
    for turn in range(TURNS):
        views.append(workers[turn % 2](history[: 2 * turn + 1], counted))
        counted = tokens(views[-1])
        assert counted <= LIMIT
    assert 2 <= prefix_changes(views) <= 5


def test_a_model_that_binds_thinking_accepts_every_view_and_keeps_its_newest_thinking():
    history = history_of(TURNS, each=lambda number: exchange(number, 500 if number % 7 == 6 else 15))
    views = views_of(Compactor(LIMIT, archive={}), history)
    for number, (before, view) in enumerate(zip(views, views[1:])):
        reply = exchange(number)[0]
        assert validators.anthropic(view, [*before, reply]) == []
        assert (view[-2] == reply) == (view[: len(before)] == before)


def test_messages_that_no_step_edited_are_the_callers_newest_objects():
    compactor, history = Compactor(LIMIT), history_of(14)
    compactor(history)
    fresh = copy.deepcopy(history)
    view = compactor(fresh)
    untouched = [message for message in view if message in fresh]
    assert 0 < len(untouched) < len(view)
    assert {id(message) for message in untouched} <= {id(message) for message in fresh}


def test_a_turn_without_a_step_counts_only_the_new_messages():
    counted = []
    compactor = Compactor(LIMIT, count_tokens=lambda text: counted.append(text) or context_tokens(text))
    compactor(history_of(14))
    counted.clear()
    compactor(history_of(15))
    assert [text for text in counted if "load_" in text] == [listing(14, 15)]


def test_what_the_provider_has_summarised_counts_again_after_a_rewind():
    compactor = Compactor(LIMIT)
    history = [*history_of(14), assistant({"type": "compaction", "content": "Parts were read."}), user("Go on.")]
    assert compactor(history) == compactor(history) == history
    assert tokens(compactor(history[:-2])) <= LIMIT


def test_a_rewind_gives_the_view_that_the_model_had_then():
    advisor = Model()
    compactor, history = Compactor(LIMIT, advisor=advisor), history_of(TURNS)
    views = views_of(compactor, history)
    advisor.questions.clear()
    for turn in (14, 0, TURNS - 1, 5, 20):
        assert compactor(history[: 2 * turn + 1]) == views[turn]
    assert advisor.questions == []


@pytest.mark.parametrize("index", [2, 30, 2 * TURNS])
def test_nothing_of_a_result_edited_in_place_is_sent_again(index):
    compactor, history = Compactor(LIMIT), history_of(TURNS)
    views_of(compactor, history)
    history[index]["content"][0]["content"] = "Withheld."
    view = compactor(history)
    assert f"load_{index // 2 - 1}_" not in json.dumps(view)
    assert tokens(view) <= LIMIT


@pytest.mark.parametrize("index", [0, 2])
def test_a_message_that_grows_in_place_is_counted_again(index):
    compactor, history = Compactor(LIMIT), history_of(8)
    assert compactor(history) == history
    history[index]["content"] = [tool_result("c0", listing(0, 190))] if index else "Read it all. " * 600
    assert tokens(history) > LIMIT >= tokens(compactor(history))


def test_a_passing_reminder_does_not_make_a_full_history_forget_its_steps():
    def changes(stores):
        compactor, history, views = Compactor(LIMIT, thinking="keep"), history_of(1), []
        for number in range(1, 40):
            views.append(compactor([*history, user("Be brief.")])[:-1])
            call = [assistant(tool_use(f"toolu_{number}")), user([tool_result(f"toolu_{number}", listing(number, 9))])]
            history = [*(views[-1] if stores else history), *call]
        return prefix_changes(views)

    assert changes(stores=False) == changes(stores=True) > 1


class Record:
    """Like many SDKs' classes, it has no `==` of its own."""

    def __init__(self, **fields):
        vars(self).update(fields)


def test_objects_are_remembered_by_content_and_may_carry_anything():
    class Array:
        __slots__ = ()

        def __eq__(self, other):
            raise ValueError("the truth value of an array is ambiguous")

    history = [Record(**message) for message in history_of(14)]
    history[2].artifact = Record(message=history[2], values=Array())
    advisor = Model()
    compactor = Compactor(LIMIT, advisor=advisor)
    compactor(history)
    compactor(copy.deepcopy(history))
    assert len(advisor.questions) == 1

    history[-1].content = [tool_result("c13", "Withheld.")]
    assert "load_13_" not in repr([vars(message) for message in compactor(history)])


@pytest.mark.parametrize("archive", [None, {}])
def test_threads_that_share_a_compactor_get_the_views_that_each_would_alone(archive):
    shared, histories = Compactor(LIMIT, archive=archive), [history_of(18, first) for first in (100, 200, 300)]
    with ThreadPoolExecutor(3) as pool:
        loops = list(pool.map(lambda history: views_of(shared, history), histories))
    assert loops == [views_of(Compactor(LIMIT, archive=copy.copy(archive)), history) for history in histories]


def test_memory_is_bounded_however_many_conversations_there_are():
    compactor, sizes = Compactor(LIMIT), []
    for number in range(100, 300):
        compactor(history_of(1, number))
        if number % 100 == 99:
            sizes.append(len(pickle.dumps(compactor)))
    assert sizes[1] < 1.05 * sizes[0]


def test_with_no_archive_only_the_newest_steps_are_kept():
    records = Records()
    for number in range(1000):
        records[str(number)] = "a step"
    assert list(records) == [str(number) for number in range(744, 1000)]


@pytest.mark.parametrize("damage", [lambda record: record[:-9], lambda record: record.replace("[0,", "[1,"), len])
def test_a_damaged_record_costs_one_new_step(damage):
    archive, advisor, history = {}, Model(), history_of(TURNS)
    views_of(Compactor(LIMIT, archive=archive), history)
    newest = steps_in(archive)[-1]
    archive[newest] = damage(archive[newest])
    views = [Compactor(LIMIT, archive=archive, advisor=advisor)(history) for _ in range(2)]
    assert views[0] == views[1]
    assert tokens(views[0]) <= LIMIT
    assert len(advisor.questions) == 1


def thinking_in(messages):
    return [block for block in blocks(messages) if block["type"] == "thinking"]


@pytest.mark.parametrize("cause", ["limit", "protection", "damage", "edit"])
def test_thinking_that_followed_a_forgotten_step_is_dropped_once(cause):
    archive, options = {}, {"token_limit": LIMIT}
    history = history_of(5, each=lambda number: exchange(number, 500 if number == 2 else 15))
    assert exchange(4)[0] in views_of(Compactor(LIMIT, archive=archive), history)[-1]
    if cause == "limit":
        options = {"token_limit": 9 * LIMIT}
    elif cause == "protection":
        options = {"token_limit": 9 * LIMIT, "protect_tools": ["read"]}
    elif cause == "damage":
        archive.update(dict.fromkeys(steps_in(archive), "damaged"))
    else:
        history[6] = user([tool_result("c2", "Withheld.")])

    view = Compactor(archive=archive, **options)(history)
    assert thinking_in(view) == []
    assert (view[2::2] == history[2::2]) == (cause != "damage")
    assert Compactor(archive=archive, **options)(history + exchange(5, 1)) == view + exchange(5, 1)


def test_going_back_to_the_old_options_drops_the_thinking_from_in_between():
    archive = {}
    Compactor(LIMIT, archive=archive)(history_of(14))
    Compactor(9 * LIMIT, archive=archive)(history_of(14))
    assert thinking_in(Compactor(LIMIT, archive=archive)(history_of(15))) == []


def test_a_stored_view_keeps_its_thinking_under_other_options():
    archive = {}
    stored = Compactor(LIMIT, archive=archive)(history_of(14)) + exchange(14)
    assert Compactor(9 * LIMIT, archive=archive)(stored) == stored


def test_each_archive_gets_all_that_its_view_names():
    compactor, archives = Compactor(LIMIT), [{}, {}]
    for archive in archives:
        assert list(compactor.prepare(history_of(14), archive=archive)) == []
    assert archives[0] == archives[1] != {}


def test_a_step_that_cannot_be_archived_is_not_remembered(tmp_path):
    folder = tmp_path / "archive"
    compactor, history = Compactor(LIMIT, archive=FolderArchive(folder)), history_of(14)
    folder.write_text("a file in the way")
    with pytest.raises(ArchiveError):
        compactor(history)
    folder.unlink()
    assert compactor(history) == Compactor(LIMIT, archive=FolderArchive(folder))(history) != history
