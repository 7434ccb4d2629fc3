"""The providers' own packages run the recipes, with their own objects in the history."""

import runpy
from functools import partial
from pathlib import Path

import anthropic
import openai
import pytest

from tests.formats.helpers import drop, truncate

from .clients import CLAUDE, GEMINI, GPT, connected, genai_client
from .server import FINAL_ANSWER, PROMPT, SUMMARY, Turn
from .work import holds, middle_of, most_tokens, part, prefix_changes, reads, references, search

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
RECIPES = {
    "anthropic_loop": (partial(connected, anthropic.Anthropic), CLAUDE),
    "openai_chat_loop": (partial(connected, openai.OpenAI), "gpt-6.1-terra"),
    "openai_responses_loop": (partial(connected, openai.OpenAI), GPT),
    "google_genai_loop": (genai_client, GEMINI),
}
LIMIT = 10_000

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how pydantic reports a field that it cannot serialise
every_recipe = pytest.mark.parametrize("recipe", RECIPES)


def run(recipe, provider, rule=None):
    """With `rule` in place of the recipe's Compactor, if one is given."""
    names = runpy.run_path(str(EXAMPLES / f"{recipe}.py"))["run"].__globals__
    if rule:
        names["Compactor"] = lambda *_, **__: lambda messages, _: rule(messages).messages
    connect, model = RECIPES[recipe]
    return names["run"](connect(provider.url), model, f"{PROMPT} read every part.", token_limit=LIMIT)


def test_every_recipe_is_run():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == set(RECIPES)


@every_recipe
def test_the_limit_holds_the_prefix_rarely_changes_and_removed_text_is_recalled(recipe, provider):
    def search_the_newest(history):
        return search("middle of", refs=references(history)[-1:], tool="recall")(history)

    provider.script += [*reads(30), Turn(calls=[part("huge", 2000)]), search_the_newest]
    assert run(recipe, provider) == FINAL_ANSWER
    assert 0.8 * LIMIT < most_tokens(provider) <= LIMIT
    assert 2 <= len(provider.requests("advice")) <= prefix_changes(provider.histories) <= 9
    assert [holds(history, middle_of("huge")) for history in provider.histories[-2:]] == [False, True]


@every_recipe
def test_long_talk_is_summarised(recipe, provider):
    provider.script += reads(30, sentences=20)
    assert run(recipe, provider) == FINAL_ANSWER
    assert most_tokens(provider) <= LIMIT
    assert holds(provider.histories[-1], SUMMARY)


@every_recipe
def test_the_run_goes_on_over_the_limit_when_no_summary_can_be_had(recipe, provider):
    provider.script += reads(30, sentences=20)
    provider.aside_script += [Turn(is_refused=True), Turn("Cut o", is_cut_off=True), Turn("Cut o", [part("a")])] * 30
    assert run(recipe, provider) == FINAL_ANSWER
    assert most_tokens(provider) > LIMIT
    assert not holds(provider.histories, "Cut o")


@every_recipe
def test_a_bad_call_gets_an_error_as_its_result(recipe, provider):
    provider.script.append(Turn(calls=[("read_file", {"path": "missing"}), ("read_file", {}), ("made_up", {})]))
    assert run(recipe, provider) == FINAL_ANSWER
    assert all(holds(provider.histories[-1], error) for error in ("FileNotFoundError", "TypeError", "KeyError"))


@every_recipe
def test_a_reply_that_was_cut_off_is_not_taken_for_the_answer(recipe, provider):
    provider.script.append(Turn("The answer is", is_cut_off=True))
    with pytest.raises(RuntimeError, match="unfinished"):
        run(recipe, provider)


@every_recipe
@pytest.mark.parametrize("call_ids", [(), ("t2", "t4")], ids=["every call", "some calls"])
def test_dropped_calls_do_not_come_back(recipe, provider, call_ids):
    dropped = set()

    def rule(messages):
        result = drop(messages, *call_ids, recent=3)
        dropped.update(each.tool_use_id for each in result.decisions if each.action == "drop_call")
        return result

    provider.script += reads(8)
    assert run(recipe, provider, rule) == FINAL_ANSWER
    assert dropped
    assert [call_id for call_id in dropped if holds(provider.histories[-1], call_id)] == []


def test_the_model_refuses_thinking_that_is_kept_after_an_edit(provider):
    provider.script += reads(8)
    with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
        run("anthropic_loop", provider, partial(truncate, recent=3, thinking="keep"))
    provider.complaints.clear()
