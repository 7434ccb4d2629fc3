"""Pins that yield, pages, summaries and images."""

import json
import re

import pytest

from jevcompact import CeilingOutOfReach, Compactor, recall
from tests.formats.helpers import assistant, text, tool_result, tool_use, user
from tests.formats.stories import listing

from .loops import LIMIT, Model, blocks, exchange, history_of, prefix_changes, talk, tokens, views_of

SUMMARY = "Parts were read."


def found(archive, view, words):
    refs = re.findall(r"recall ref=(\w+)", json.dumps(view))
    return any(words in recall(archive, ref, find=words[:-1]) for ref in refs)


def results(view):
    return [block["content"] for block in blocks(view) if block["type"] == "tool_result"]


def test_six_messages_are_pinned_unless_they_would_crowd_out_the_rest():
    def pinned_calls(lines, **options):
        compactor = Compactor(2 * LIMIT, **options)
        compactor(history_of(28) + history_of(3, 50, lambda number: exchange(number, lines))[1:])
        return compactor.last_step.stats.pinned

    assert [pinned_calls(15), pinned_calls(155), pinned_calls(155, preserve_recent_messages=6)] == [3, 2, 3]


def test_a_result_that_cannot_fit_arrives_as_its_start_and_end_and_changes_nothing_before_it():
    archive, advisor, history = {}, Model(), history_of(3)
    view = Compactor(LIMIT, archive=archive, advisor=advisor)(history + exchange(9, 2000))
    first, *_, last = listing(9, 2000).split("\n")
    assert view[: len(history)] == history
    assert first in results(view)[-1]
    assert last in results(view)[-1]
    assert found(archive, view, "(src/part_1000.py)")
    assert advisor.questions == []


def test_of_parallel_results_only_the_large_are_paged():
    lines = [5, 900, 30, 700]
    uses = [tool_use(f"p{number}") for number in lines]
    outputs = [tool_result(f"p{number}", listing(0, number)) for number in lines]
    view = Compactor(LIMIT, archive={})([user(), assistant(*uses), user(outputs)])
    assert [new == old["content"] for new, old in zip(results(view), outputs)] == [True, False, True, False]


def test_very_many_parallel_results_arrive_as_notes():
    archive, numbers = {}, range(25)
    outputs = [tool_result(f"p{number}", listing(number, 100)) for number in numbers]
    view = Compactor(LIMIT, archive=archive)([user(), assistant(*(tool_use(f"p{n}") for n in numbers)), user(outputs)])
    assert len(results(view)) == len(numbers)
    assert found(archive, view, "load_24_3(")


@pytest.mark.parametrize(
    "options", [{}, {"archive": {}, "preserve_recent_messages": 2}, {"archive": {}, "protect_tools": ["read"]}]
)
def test_an_unseen_result_is_never_cut_with_no_archive_or_if_it_is_held(options):
    history = history_of(0) + exchange(0, 2000)
    with pytest.raises(CeilingOutOfReach) as raised:
        Compactor(LIMIT, **options)(history)
    assert raised.value.result.messages == history


def test_an_argument_that_cannot_fit_goes_to_the_archive():
    archive, use = {}, tool_use("w", name="write", input={"path": "big.py", "content": listing(0, 2000)})
    view = Compactor(LIMIT, archive=archive)([*history_of(2), assistant(use), user([tool_result("w", "Written.")])])
    assert "big.py" in json.dumps(view)
    assert found(archive, view, "(src/part_1000.py)")


@pytest.mark.parametrize(("count", "size"), [(130, 10), (14, 3_000_000)])
def test_a_request_stays_within_the_providers_limits_on_images(count, size):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "A" * size}}
    history = history_of(count, each=lambda n: [assistant(tool_use(f"s{n}")), user([tool_result(f"s{n}", [image])])])
    compactor = Compactor(1_000_000)
    images = [results(compactor(history[:end])).count([image]) for end in (len(history) // 4 * 2 + 1, len(history))]
    assert images[0] == count // 2
    assert 1 < images[1] <= min(100, 32_000_000 / size)


# Summaries


def test_summaries_replace_the_oldest_turns_and_all_of_them_can_be_recalled():
    archive, summarizer = {}, Model(SUMMARY)
    history = history_of(0) + exchange(100, 2, "rules") + history_of(30, each=talk)[1:]
    views = views_of(Compactor(LIMIT, archive=archive, summarizer=summarizer, protect_tools=["rules"]), history)
    view = views[-1]
    assert 2 <= len(summarizer.questions) == prefix_changes(views) <= 6
    assert all(messages in views for messages, _ in summarizer.questions)
    assert [view[0], view[3], *view[-4:]] == [history[0], history[2], *history[-4:]]
    assert view[1]["content"].endswith(f"]\n{SUMMARY}")
    assert json.dumps(view).count(SUMMARY) == 1
    assert found(archive, view, "Finding 0x.")


@pytest.mark.parametrize(("count", "is_kept"), [(2, True), (8, False)])
def test_instructions_outlast_summaries_unless_they_would_end_the_loop(count, is_kept):
    archive, history = {}, history_of(0)
    for number in range(count):
        use = tool_use(f"i{number}", input={"path": f"part_{number}/AGENTS.md"})
        history += [assistant(use), user([tool_result(f"i{number}", listing(number, 40))])]
    history += history_of(10, each=talk)[1:]
    view = views_of(Compactor(LIMIT, archive=archive, summarizer=Model(SUMMARY)), history)[-1]
    assert (history[2] in view) == is_kept != found(archive, view, "load_0_3(")


def test_no_summary_is_asked_for_while_tool_output_can_make_room():
    summarizer = Model(SUMMARY)
    history = history_of(5, each=talk) + history_of(20)[1:] + exchange(50, 900)
    views_of(Compactor(LIMIT, archive={}, summarizer=summarizer), history)
    assert summarizer.questions == []


def test_a_summary_replaces_the_notes_of_calls_that_the_provider_will_not_let_go():
    def turn(number):
        """Bedrock refuses two replies in a row."""
        use = {"id": f"tooluse_{number}", "type": "function", "function": {"name": "read", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": f"tooluse_{number}", "content": listing(number, 9)}
        return [{"role": "assistant", "content": "Next.", "tool_calls": [use]}, result]

    history = history_of(45, each=turn)
    with pytest.raises(CeilingOutOfReach):
        Compactor(LIMIT, archive={})(history)
    archive = {}
    assert found(archive, Compactor(LIMIT, archive=archive, summarizer=Model(SUMMARY))(history), "load_0_3(")


def test_a_summary_replaces_prompts_whose_replies_have_gone():
    history = history_of(16, each=lambda number: [*exchange(number, 1), user("Do more. " * 150)])
    compactor, view = Compactor(LIMIT, archive={}, summarizer=Model(SUMMARY)), history[:1]
    for start in range(1, len(history), 3):
        view = compactor(view + history[start : start + 3])
    assert SUMMARY in view[1]["content"]


def test_an_agent_that_thinks_aloud_between_its_calls_goes_on_from_one_prompt():
    def turn(number):
        said = text(f"Finding {number}x. {'and so ' * 150}")
        return [assistant(said, tool_use(f"c{number}")), exchange(number)[1]]

    archive = {}
    views = views_of(Compactor(LIMIT, archive=archive, summarizer=Model(SUMMARY)), history_of(32, each=turn))
    assert found(archive, views[-1], "Finding 0x.")


def test_an_old_thread_is_summarised_in_requests_that_fit():
    archive, summarizer = {}, Model(SUMMARY)
    history = history_of(30, each=lambda number: talk(number, 9000 if number == 12 else 300))
    view = Compactor(LIMIT, archive=archive, summarizer=summarizer)(history)
    assert max(tokens(messages) for messages, _ in summarizer.questions) <= LIMIT
    assert found(archive, view, "Finding 12x.")


def test_the_summarizer_sees_the_start_and_end_of_a_round_that_cannot_fit():
    summarizer, history = Model(SUMMARY), history_of(4, each=talk)
    history[4] = user(f"Dear sirs, {'and so ' * 9000}yours truly.")
    Compactor(LIMIT, archive={}, summarizer=summarizer)(history)
    messages, prompt = summarizer.questions[-1]
    assert re.search("Dear sirs.*middle is left out.*yours truly", prompt, re.DOTALL)
    assert tokens([*messages, user(prompt)]) <= 1.01 * LIMIT


@pytest.mark.parametrize("reminder", [[], [user("Be brief.")]])
@pytest.mark.parametrize(("words", "stays"), [(1, True), (1500, True), (9000, False)])
def test_the_newest_prompt_outlasts_summaries_unless_it_would_end_the_loop(words, stays, reminder):
    def turn(number):
        return [assistant(text("and so " * 200), tool_use(f"c{number}")), exchange(number)[1]]

    archive, prompt = {}, user(f"Never touch billing. {'and so ' * words}")
    compactor = Compactor(LIMIT, archive=archive, summarizer=Model(SUMMARY))
    history = [user("Hello."), assistant(text("Hello.")), prompt]
    for number in range(16):
        history += turn(number)
        view = compactor(history + reminder)
        assert (prompt in view) == stays
    assert SUMMARY in view[1]["content"]
    assert stays or found(archive, view, "Never touch billing.")


def test_an_attachment_of_a_replaced_turn_is_archived():
    archive, history = {}, history_of(12, each=talk)
    history[2] = user([{"type": "document", "source": {"type": "url", "url": "https://files.example/plan.pdf"}}])
    assert found(archive, Compactor(LIMIT, archive=archive, summarizer=Model(SUMMARY))(history), "plan.pdf")


@pytest.mark.parametrize("reply", [TimeoutError("no reply"), "", None, "Far too long. " * 2000])
def test_if_the_summarizer_fails_nothing_is_lost_and_the_next_call_asks_again(reply):
    summarizer, history = Model(reply), history_of(12, each=talk)
    compactor = Compactor(LIMIT, archive={}, summarizer=summarizer)
    with pytest.raises(CeilingOutOfReach, match=r"summarizer failed .* Nothing was lost") as raised:
        compactor(history)
    assert raised.value.result.messages == history
    summarizer.reply = SUMMARY
    assert tokens(compactor(history)) <= LIMIT


def test_no_summary_is_paid_for_that_cannot_make_room():
    summarizer = Model(SUMMARY)
    with pytest.raises(CeilingOutOfReach):
        Compactor(LIMIT, archive={}, summarizer=summarizer)(history_of(6, opening="Read it. " * 3000))
    assert summarizer.questions == []


def picture(data):
    return user([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}])


@pytest.mark.parametrize(("place", "message"), [(0, user), (2, user), (2, picture)])
@pytest.mark.parametrize("shares_memory", [True, False])
def test_conversations_that_differ_in_one_message_never_share_a_summary(place, message, shares_memory):
    archive, summarizer = {}, Model(lambda messages: " ".join(re.findall(r"key\d", json.dumps(messages))) + " seen")
    shared = Compactor(LIMIT, archive=archive, summarizer=summarizer)
    for _ in range(2):
        for key in ("key1", "key2"):
            history = history_of(10, each=talk)
            history[place] = message(key)
            compactor = shared if shares_memory else Compactor(LIMIT, archive=archive, summarizer=summarizer)
            assert set(re.findall(r"key\d", json.dumps(compactor(history)[1]))) == {key}
    assert len(summarizer.questions) <= 4


def test_a_clock_in_the_first_message_costs_one_more_summary():
    def summaries(opening):
        archive, summarizer = {}, Model(SUMMARY)
        for turns in range(30):
            history = history_of(turns, each=talk, opening=opening.format(turns))
            assert Compactor(LIMIT, archive=archive, summarizer=summarizer)(history)[0] is history[0]
        return len(summarizer.questions)

    assert summaries("It is 10:{:02}.") <= summaries("It is noon.") + 1


def test_when_talk_alone_is_over_the_limit_the_model_still_sees_a_new_result():
    messages = [user("word " * LIMIT), assistant(tool_use()), user([tool_result(content=listing(1, 10))])]
    with pytest.raises(CeilingOutOfReach) as raised:
        Compactor(LIMIT, archive={})(messages)
    assert raised.value.result.messages == messages
