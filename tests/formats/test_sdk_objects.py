"""The frameworks' own objects, and what the frameworks make of our output. A test is skipped without its package."""

import copy
import json
from functools import partial

import pytest

from jevcompact import collect_tool_calls, compact_to_budget
from jevcompact.formats import find_format

from .helpers import CUT, IMAGE_NOTE, LONG, drop, squeeze, truncate
from .stories import Call, Step, listing, plain_story
from .writers import WRITERS

STORY = [
    *plain_story(4, thinking=True),
    Step(
        text="Writing.",
        calls=[
            Call(11, "w", "Write", {"path": "a.py", "content": LONG}, "ok"),
            Call(12, "e", "Bash", {"command": "make"}, listing(12, 40), is_error=True),
            Call(13, "i", "Read", {"path": "a.png"}, LONG, extra="image"),
        ],
    ),
    Step(text="Done."),
    Step("Thanks.", calls=[Call(14, "z", result="ok")]),
]
every_rule = pytest.mark.parametrize(
    "rule", [partial(drop, recent=1), truncate, squeeze], ids=["drop", "cut", "budget"]
)


def written(name):
    """The story without the marks and made-up signatures that an SDK would refuse."""

    def clean(fields):
        fields = {key: value for key, value in fields.items() if not key.startswith("x_")}
        return {**fields, "thought_signature": b"signed"} if "thought_signature" in fields else fields

    return json.loads(json.dumps(WRITERS[name].write(STORY)), object_hook=clean)


def check_objects_fare_as_dicts(rule, dicts, load, dump):
    objects = load(dicts)
    snapshot = copy.deepcopy(objects)
    result = rule(objects)
    assert result.changed
    assert objects == snapshot
    assert {type(each) for each in result.messages} == {type(each) for each in objects}
    assert dump(result.messages) == dump(load(rule(dump(objects)).messages))


def check_models_fare_as_dicts(rule, dicts, model):
    check_objects_fare_as_dicts(
        rule,
        dicts,
        load=lambda items: list(map(model.model_validate, items)),
        dump=lambda items: [each.model_dump(exclude_none=True) for each in items],
    )


@every_rule
def test_google_genai(rule):
    check_models_fare_as_dicts(rule, written("google-genai"), pytest.importorskip("google.genai.types").Content)


def test_google_genai_as_its_guide_builds_a_history():
    types = pytest.importorskip("google.genai.types")
    contents = [
        "Fix the build.",
        types.ModelContent(parts=[types.Part.from_function_call(name="read", args={})]),
        types.Content(role="tool", parts=[types.Part.from_function_response(name="read", response={"result": LONG})]),
    ]
    assert truncate(contents).messages[2].parts[0].function_response.response == {"result": CUT}


@every_rule
def test_ollama(rule):
    check_models_fare_as_dicts(rule, written("ollama"), pytest.importorskip("ollama").Message)


@every_rule
def test_pydantic_ai(rule):
    adapter = pytest.importorskip("pydantic_ai.messages").ModelMessagesTypeAdapter
    dump = partial(adapter.dump_python, mode="json")
    check_objects_fare_as_dicts(rule, written("pydantic-ai"), adapter.validate_python, dump)


def test_pydantic_ai_results_are_read_as_it_sends_them():
    messages, pydantic = pytest.importorskip("pydantic_ai.messages"), pytest.importorskip("pydantic")

    class Account(pydantic.BaseModel):
        owner: str = pydantic.Field(alias="ownerName")
        password: str = pydantic.Field(exclude=True)

    def history(content):
        return [
            messages.ModelRequest([messages.UserPromptPart("Go.")]),
            messages.ModelResponse([messages.ToolCallPart("read", None, "a")]),
            messages.ModelRequest([messages.ToolReturnPart("read", content, "a")]),
        ]

    accounts = history([Account(ownerName="Zoë", password="not sent")])
    assert collect_tool_calls(accounts)[0].output.text == accounts[2].parts[0].model_response_str()
    picture = history(messages.BinaryContent(b"\x89PNG", media_type="image/png"))
    assert truncate(picture).messages[2].parts[0].model_response_str_and_user_content() == (IMAGE_NOTE, [])


@every_rule
def test_bedrock(rule):
    session, validate = pytest.importorskip("botocore.session"), pytest.importorskip("botocore.validate")
    converse = session.Session().get_service_model("bedrock-runtime").operation_model("Converse")
    result = rule(written("bedrock"))
    assert result.changed
    validate.validate_parameters({"modelId": "a-model", "messages": result.messages}, converse.input_shape)


def test_langchain_does_not_summarise_what_we_have_just_shortened():
    middleware, messages = pytest.importorskip("langchain.agents.middleware"), pytest.importorskip("langchain.messages")
    fakes = pytest.importorskip("langchain_core.language_models.fake_chat_models")

    class Model(fakes.FakeListChatModel):
        def _get_ls_params(self, *_, **__):
            return {"ls_provider": "fake"}

    usage = {"input_tokens": 50_000, "output_tokens": 0, "total_tokens": 50_000}
    history = [messages.HumanMessage("Go.")]
    for number in range(12):
        calls = [{"name": "read", "args": {}, "id": f"c{number}"}]
        history += [
            messages.AIMessage(
                "", tool_calls=calls, usage_metadata=usage, response_metadata={"model_provider": "fake"}
            ),
            messages.ToolMessage(listing(number, 40), tool_call_id=f"c{number}"),
        ]
    summariser = middleware.SummarizationMiddleware(Model(responses=["So far."]), trigger=("tokens", 40_000))
    assert summariser.before_model({"messages": history}, None) is not None
    assert summariser.before_model({"messages": compact_to_budget(history).messages}, None) is None


def test_openai_shell_calls():
    responses = pytest.importorskip("openai.types.responses")
    call = responses.ResponseFunctionShellToolCall(
        type="shell_call", id="sh_1", call_id="a", status="completed", action={"commands": ["make"]}
    )
    printed = {"stdout": LONG, "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    items = [
        {"role": "user", "content": "Go."},
        call,
        {"type": "shell_call_output", "call_id": "a", "output": [printed]},
    ]
    assert collect_tool_calls(items)[0].input == {"commands": ["make"]}
    assert truncate(items).messages[2]["output"] == [{**printed, "stdout": CUT}]


def test_a_new_user_message_is_an_object_among_objects():
    chain, genai = pytest.importorskip("langchain_core.messages"), pytest.importorskip("google.genai.types")
    pydantic, ollama = pytest.importorskip("pydantic_ai.messages"), pytest.importorskip("ollama")
    for name, reply, expected in [
        ("langchain", chain.AIMessage("Done."), chain.HumanMessage),
        ("google-genai", genai.ModelContent(parts="Done."), genai.Content),
        ("pydantic-ai", pydantic.ModelResponse([]), pydantic.ModelRequest),
        ("openai-chat", ollama.Message(role="assistant"), ollama.Message),
    ]:
        format = find_format([], name)
        message = format.user_message("In short.", like=reply)
        entry = format.read(message)
        assert (type(message), entry.role, entry.text) == (expected, "user", "In short.")
        assert message == format.user_message("In short.", like=reply)


def test_an_openai_computer_call():
    action = {"type": "drag", "path": [{"x": 1, "y": 2}]}
    call = pytest.importorskip("openai.types.responses").ResponseComputerToolCall(
        type="computer_call", id="cu_1", call_id="a", status="completed", pending_safety_checks=[], action=action
    )
    [only] = collect_tool_calls([call, {"type": "computer_call_output", "call_id": "a", "output": {"file_id": "f"}}])
    assert (only.input["action"]["path"], only.output.image_sources[0].address) == (action["path"], "f")
