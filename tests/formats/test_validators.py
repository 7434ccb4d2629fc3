"""A validator that accepted everything would make the other tests pass."""

import pytest

from . import test_bedrock as converse
from . import test_claude_code as log
from . import test_google_genai as genai
from . import test_langchain as chain
from . import test_openai_chat as chat
from . import test_openai_responses as responses
from . import test_pydantic_ai as pydantic
from . import validators
from .helpers import assistant, text, thinking, tool_result, tool_use, user
from .test_anthropic import SYSTEM, THOUGHTFUL, step

SIGNED = chat.reply(chat.call("a", extra_content={"google": {"thought_signature": "s"}}), chat.call("b"))
REASONED = [responses.REASONING, responses.call(id="fc_1"), responses.output()]
SIGNED_STEP = [genai.model(genai.call(signature="s", id="a"), genai.call(id="b"))]
REFERENCE = {"type": "tool_reference", "tool_name": "deploy"}


@pytest.mark.parametrize(
    ("name", "good", "bad", "complaint"),
    [
        ("anthropic", step(), [assistant(tool_use()), user()], "call a has no result"),
        ("anthropic", step(), step()[1:], "result a has no call"),
        ("anthropic", step(), [step()[0], user([text(), tool_result()])], "after other content"),
        ("anthropic", step(), step() * 2, "is repeated"),
        ("anthropic", step(), [assistant(), user()], "is empty"),
        ("anthropic", step("a", text()), [assistant(text())], "the last turn"),
        ("anthropic", step("a", thinking()), [assistant(thinking()), user()], "ends in thinking"),
        ("anthropic", step("a", thinking()), step("a", thinking("forged")), "was changed"),
        ("anthropic", THOUGHTFUL, [user("Edited."), *THOUGHTFUL[1:]], "different conversation"),
        ("anthropic", THOUGHTFUL, [*THOUGHTFUL[:5], *step("c"), *THOUGHTFUL[7:]], "middle of the run"),
        ("anthropic", [user(), SYSTEM, *step()], [user(), SYSTEM, user()], "out of place"),
        ("anthropic", step(content=[REFERENCE]), step(content=[REFERENCE, text()]), "must stand alone"),
        ("openai_chat", [SIGNED], [chat.reply(content="Hi.")], "empty array"),
        ("openai_chat", [SIGNED], [{"role": "assistant", "reasoning_content": "Hm."}], "neither content nor calls"),
        ("openai_chat", [SIGNED], [chat.reply(chat.call("b")), chat.answer("b")], "signature"),
        ("openai_chat", [chat.reply(chat.call(), reasoning_content="")], [chat.reply(chat.call())], "reasoning"),
        ("openai_chat", [], [chat.reply(chat.call()), user(), chat.answer()], "has no call"),
        ("openai_chat", [], [chat.reply(chat.call(arguments="{"))], "not JSON"),
        ("openai_chat", [], [user(), {"role": "assistant", "content": "Hi."}], "the last turn"),
        ("openai_chat", [user()], [user(), chat.reply(chat.call(), thinking_blocks=[thinking()])], "was changed"),
        ("ollama", [], [chat.reply(content="Hi."), chat.reply(chat.without_id())], "neighbours"),
        ("ollama", [], [chat.reply(chat.without_id()), user()], "have the results []"),
        ("bedrock", [], [converse.PROMPT, converse.PROMPT], "neighbours"),
        ("bedrock", [], [user([converse.CACHE_POINT])], "but for a cache point"),
        ("bedrock", [], converse.step()[1:], "has no call"),
        ("gemini", [], [genai.model({"text": "Hi."}), genai.model(genai.call())], "neighbours"),
        ("gemini", [], [genai.model(genai.call(), genai.call()), genai.results(genai.answer())], "has no result"),
        ("gemini", SIGNED_STEP, [genai.model(genai.call(id="b"))], "thought signature"),
        ("pydantic_ai", [], pydantic.STEP[:1], "the last turn"),
        ("openai_responses", REASONED, REASONED[:1], "the item that followed"),
        ("openai_responses", REASONED, REASONED[1:], "lost its reasoning"),
        ("openai_responses", REASONED, REASONED[:2], "has no result"),
        ("langchain", [], [chain.ai([text(), tool_use()]), chain.HUMAN], "outlives"),
        ("claude_code", log.PARALLEL, log.PARALLEL[1:], "deleted record"),
        ("claude_code", log.PARALLEL, [*log.PARALLEL[:-1], log.prompt("end", "start")], "fell off the chain"),
    ],
)
def test_a_broken_transcript_is_refused(name, good, bad, complaint):
    assert complaint in "; ".join(validators.new_complaints(getattr(validators, name), good, bad))
