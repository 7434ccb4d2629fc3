"""What each provider or client refuses, as checks on JSON data. Nothing here comes from the package under test.

A validator takes a transcript and `issued`, the history as the provider first saw and wrote it, which stands in for
the signatures that a real server would check. It returns its complaints. They name calls by id and never by position,
so that the complaints about a transcript can be compared with those about its compacted form.
"""

import json
import re
from collections import Counter
from itertools import dropwhile, groupby

THINKING = ("thinking", "redacted_thinking")
CALL_OF_OUTPUT = {"function_call_output": "function_call", "custom_tool_call_output": "custom_tool_call"}


def new_complaints(validator, before, after):
    """What the provider would hold against `after`, and did not already hold against `before`."""
    return sorted(Counter(validator(after, before)) - Counter(validator(before, before)))


def _repeats(values):
    return list((Counter(values) - Counter(set(values))).elements())


def _unmatched(calls, results):
    calls, results = Counter(calls), Counter(results)
    yield from (f"call {each} has no result" for each in (calls - results).elements())
    yield from (f"result {each} has no call" for each in results.elements() if each not in calls)


def _unmatched_in_order(halves):
    """For (is_call, id) pairs, where a result may come any time after its call."""
    waiting, seen = Counter(), set()
    for is_call, call_id in halves:
        if is_call:
            waiting[call_id] += 1
            seen.add(call_id)
        elif call_id in seen:
            waiting[call_id] = max(waiting[call_id] - 1, 0)
        else:
            yield f"result {call_id} has no call"
    yield from (f"call {each} has no result" for each in waiting.elements())


# Anthropic Messages


def _blocks(message):
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or [])


def _of_type(blocks, *types):
    return [block for block in blocks if block.get("type") in types]


def anthropic(messages, issued, binds_thinking=True):
    """Current models bind thinking to all that came before it. Older ones do not, but want it back mid-round."""
    turns = [
        (role, [block for message in run for block in _blocks(message)])
        for role, run in groupby(messages, key=lambda message: message["role"])
    ]
    blocks = [block for _, each in turns for block in each]
    ids = [block["id"] for block in _of_type(blocks, "tool_use")]
    return [
        *("a message is empty" for message in messages if not message.get("content")),
        *("a text block is blank" for block in _of_type(blocks, "text") if not block["text"].strip()),
        *(f"call id {each} is repeated" for each in _repeats(ids)),
        *(f"call id {each} is malformed" for each in ids if not re.fullmatch(r"[A-Za-z0-9_-]+", each)),
        *(["over four cache markers"] if sum("cache_control" in block for block in blocks) > 4 else []),
        *_anthropic_order(turns),
        *_anthropic_pairs(turns),
        *(complaint for block in _of_type(blocks, "tool_result") for complaint in _anthropic_result(block)),
        *_server_blocks(messages, issued),
        *_thinking(messages, issued, binds_thinking),
    ]


def _round_opens_with_thinking(messages):
    """Whether the first reply since the last prompt does, or None if there is no such reply."""
    opens = None
    for message in messages:
        if message["role"] == "user" and not _of_type(_blocks(message), "tool_result"):
            opens = None
        elif message["role"] == "assistant" and opens is None:
            opens = bool(_of_type(_blocks(message)[:1], *THINKING))
    return opens


def _anthropic_order(turns):
    roles = [None, *(role for role, _ in turns), None]
    if roles[-2] == "assistant":
        yield "the last turn is the assistant's"
    for before, (role, blocks), after in zip(roles, turns, roles[2:]):
        kinds = [block.get("type") for block in blocks]
        if role == "system" and (before != "user" or after not in ("assistant", None)):
            yield "a system message is out of place"
        if role == "assistant" and kinds and kinds[-1] in THINKING:
            yield "an assistant turn ends in thinking"


def _anthropic_pairs(turns):
    calls, running = [], set()
    for role, blocks in [*turns, ("user", [])]:
        results = _of_type(blocks, "tool_result") if role == "user" else []
        ids = [block["tool_use_id"] for block in results]
        yield from _unmatched(calls, [each for each in ids if each in calls or each not in running])
        if any(block.get("tool_use_id") in calls for block in dropwhile(results.__contains__, blocks)):
            yield "a result comes after other content"
        running |= {block["tool_use_id"] for block in results if block.get("status") == "running"} & set(calls)
        calls = [block["id"] for block in _of_type(blocks, "tool_use")]


def _anthropic_result(block):
    content, name = block.get("content"), f"result {block['tool_use_id']}"
    parts = content if isinstance(content, list) else []
    kinds = {part["type"] for part in parts}
    if block.get("is_error") and (not content or kinds - {"text"}):
        yield f"{name} is an error that is empty or not text"
    if block.get("is_error") and "status" in block:
        yield f"{name} has both a status and an error"
    if len(kinds) > 1 and kinds & {"tool_reference", "search_result"}:
        yield f"{name} mixes content that must stand alone"
    if any("cache_control" in part for part in parts):
        yield f"{name} has a cache marker inside it"
    if any(not part["text"].strip() for part in _of_type(parts, "text")):
        yield f"{name} has a blank text block"


def _server_blocks(messages, issued):
    """Server tools, compactions and fallbacks go back as they came, and so do documents, which citations count."""

    def fixed(history):
        for block in (block for message in history for block in _blocks(message)):
            if block.get("type") == "tool_result" and isinstance(block.get("content"), list):
                yield from _of_type(block["content"], "document", "search_result", "tool_reference")
            elif block.get("type") not in ("text", "image", "tool_use", "tool_result", *THINKING):
                yield block

    expected = list(fixed(issued))
    if list(fixed(messages))[: len(expected)] != expected:
        yield "a block that must go back unchanged was lost or changed"


def _thinking(messages, issued, binds):
    def split(history):
        content, thoughts = [], []
        for message in history:
            for block in _blocks(message):
                if block.get("type") in THINKING:
                    thoughts.append((block, len(content)))
                else:
                    content.append((message["role"], {k: v for k, v in block.items() if k != "cache_control"}))
        return content, thoughts

    (content, thoughts), (signed_content, signed) = split(messages), split(issued)
    same = next((i for i, (a, b) in enumerate(zip(content, signed_content)) if a != b), len(signed_content))
    signed_blocks, places = [block for block, _ in signed], []
    for block, prefix in thoughts:
        start = places[-1] + 1 if places else 0
        if block not in signed_blocks[start:]:
            yield "a thinking block was changed or moved"
            continue
        places.append(signed_blocks.index(block, start))
        if binds and not prefix == signed[places[-1]][1] <= same:
            yield "a thinking block is bound to a different conversation"
    if not binds and _round_opens_with_thinking(issued) and _round_opens_with_thinking(messages) is False:
        yield "the open round must start with a thinking block"
    if binds and places and places[-1] - places[0] >= len(places):
        yield "a thinking block is missing from the middle of the run"


# OpenAI Chat Completions, and the servers that imitate it


def _answered_ids(message):
    return [message["tool_call_id"]] if message.get("tool_call_id") else message.get("tool_call_ids") or [None]


def openai_chat(messages, issued, binds_thinking=True):
    complaints, calls, results = [], [], []
    for message in [*messages, {"role": "end"}]:
        if message["role"] == "tool":
            results += _answered_ids(message)
            content = message.get("content")
            if not (isinstance(content, str) or (content and all(part["type"] == "text" for part in content))):
                complaints.append(f"result {results[-1]} is not text")
            continue
        complaints += _unmatched(calls, results)
        calls, results = [call["id"] for call in message.get("tool_calls") or []], []
        if message["role"] == "assistant":
            complaints += _chat_assistant(message)
    ids = [call["id"] for message in messages for call in message.get("tool_calls") or []]
    if messages and messages[-1]["role"] == "assistant":
        complaints.append("the last turn is the assistant's")  # which Mistral refuses
    return [
        *complaints,
        *(f"call id {each} is repeated" for each in _repeats(ids)),
        *_chat_reasoning(messages, issued),
        *_thinking(_through_a_gateway(messages), _through_a_gateway(issued), binds_thinking),
    ]


def _through_a_gateway(messages):
    """Enough of what LiteLLM would send to Claude to check its thinking."""
    converted = []
    for message in messages:
        said = {key: message.get(key) or None for key in ("content", "tool_calls")}
        if message["role"] == "tool":
            converted.append({"role": "user", "content": [{"type": "tool_result", **said}]})
        else:
            converted.append({"role": message["role"], "content": [*(message.get("thinking_blocks") or ()), said]})
    return converted


def _chat_assistant(message):
    if message.get("tool_calls") == []:
        yield "tool_calls is an empty array"
    if not any(message.get(key) for key in ("content", "tool_calls", "function_call")):
        yield "an assistant message has neither content nor calls"
    for call in message.get("tool_calls") or []:
        try:
            json.loads(call["function"]["arguments"] if "function" in call else "{}")
        except (TypeError, ValueError):
            yield f"the arguments of {call['id']} are not JSON text"


def _chat_reasoning(messages, issued):
    """DeepSeek and Kimi want a step's reasoning back with its calls; Gemini, a signature on a step's first call."""

    def steps(history):
        for message in history:
            if calls := message.get("tool_calls"):
                signature = (calls[0].get("extra_content") or {}).get("google", {}).get("thought_signature")
                signature = signature or calls[0]["id"].partition("__thought__")[2]
                yield calls, [message.get("reasoning_content"), message.get("reasoning_details"), signature]

    known = {}
    for calls, reasoning in steps(issued):
        for call in calls:
            known.setdefault(call["id"], []).append(reasoning)
    for calls, reasoning in steps(messages):
        if reasoning not in known.get(calls[0]["id"], []):
            yield f"the step of {calls[0]['id']} lost its reasoning or its signature"


def _same_role_neighbours(messages, role):
    for before, after in zip(messages, messages[1:]):
        if before["role"] == after["role"] == role:
            yield f"two {role} messages are neighbours"


def ollama(messages, issued):
    """Results are matched to calls by order. A template joins two replies, and loses the second one's calls."""
    complaints, calls, results = list(_same_role_neighbours(messages, "assistant")), [], []
    for message in [*messages, {"role": "end"}]:
        if message["role"] == "tool":
            results.append(message["tool_name"])
            continue
        if calls != results:
            complaints.append(f"the calls {calls} have the results {results}")
        functions = [call["function"] for call in message.get("tool_calls") or []]
        calls, results = [function["name"] for function in functions], []
        complaints += ["arguments are no object" for each in functions if not isinstance(each["arguments"], dict)]
        if message["role"] == "assistant" and not (calls or message.get("content")):
            complaints.append("an assistant message has neither content nor calls")
    return complaints


# Bedrock Converse, with Claude behind it


def bedrock(messages, issued, binds_thinking=True):
    complaints = [*_same_role_neighbours(messages, "user"), *_same_role_neighbours(messages, "assistant")]
    for message in messages:
        blocks = message["content"]
        complaints += ["a block has not exactly one key" for block in blocks if len(block) != 1]
        if blocks and all("cachePoint" in block for block in blocks):
            complaints.append("a message is empty but for a cache point")
        for result in (block["toolResult"] for block in blocks if "toolResult" in block):
            if not result["content"] and "type" not in result:
                complaints.append(f"result {result['toolUseId']} is empty")
    return [*complaints, *anthropic(_from_converse(messages), _from_converse(issued), binds_thinking)]


def _from_converse(messages):
    def convert(block):
        [(kind, value), *_] = block.items()
        if kind == "toolUse":
            return {"type": value.get("type", "tool_use"), "id": value["toolUseId"], "input": value["input"]}
        if kind == "toolResult":
            content = list(map(convert, value["content"]))
            return {"type": value.get("type", "tool_result"), "tool_use_id": value["toolUseId"], "content": content}
        return {"type": "thinking" if kind == "reasoningContent" else kind, kind: value}

    converted = []
    for message in messages:
        blocks = [convert(block) for block in message["content"] if "cachePoint" not in block]
        converted.append({"role": message["role"], "content": blocks})
    return converted


# Google GenAI


def _gemini_field(part, name):
    first, second = name.split("_")
    return part.get(name) or part.get(first + second.title())


def _gemini_turns(contents):
    return [
        (role, [part for content in run for part in content["parts"]])
        for role, run in groupby(contents, key=lambda content: content.get("role", "user"))
    ]


def gemini(contents, issued):
    complaints = ["a content is empty" for content in contents if not content["parts"] or not all(content["parts"])]
    complaints += _same_role_neighbours([{"role": "user", **content} for content in contents], "model")
    if contents and contents[-1].get("role") == "model":
        complaints.append("the last turn is the model's")
    calls = []
    for _, parts in [*_gemini_turns(contents), ("user", [])]:
        results = [result for part in parts if (result := _gemini_field(part, "function_response"))]
        asked, answered = ([each.get("id") or each["name"] for each in half] for half in (calls, results))
        complaints += _unmatched(asked, answered)
        complaints += ["a response is no object" for result in results if not isinstance(result["response"], dict)]
        calls = [call for part in parts if (call := _gemini_field(part, "function_call"))]
    return [*complaints, *_gemini_signatures(contents, issued)]


def _gemini_signatures(contents, issued):
    """A step that was signed needs the signature on its first call."""

    def steps(history):
        for _, parts in _gemini_turns(history):
            if signed := [(part, call) for part in parts if (call := _gemini_field(part, "function_call"))]:
                names = [call.get("x_use") or call.get("id") or repr(call) for _, call in signed]
                yield names, _gemini_field(signed[0][0], "thought_signature")

    known = {(name, signature) for names, signature in steps(issued) for name in names}
    for names, signature in steps(contents):
        if not signature and (names[0], signature) not in known:
            yield "a step is missing its thought signature"


# Pydantic AI, with Claude behind it


def pydantic_ai(messages, issued, binds_thinking=True):
    return anthropic(_from_pydantic_ai(messages), _from_pydantic_ai(issued), binds_thinking)


def _from_pydantic_ai(messages):
    def convert(part):
        kind = part["part_kind"]
        if kind == "tool-call":
            return {"type": "tool_use", "id": part["tool_call_id"], "input": part["args"]}
        if kind == "tool-return":
            return {"type": "tool_result", "tool_use_id": part["tool_call_id"], "content": repr(part["content"])}
        if kind in ("text", "user-prompt", "system-prompt"):
            return {"type": "text", "text": part["content"]}
        return {**part, "type": kind}

    roles = {"request": "user", "response": "assistant"}
    return [{"role": roles[message["kind"]], "content": list(map(convert, message["parts"]))} for message in messages]


# OpenAI Responses


def openai_responses(items, issued):
    complaints = [f"item id {each} is repeated" for each in _repeats([item["id"] for item in items if item.get("id")])]
    for output, call in CALL_OF_OUTPUT.items():
        halves = [(item["type"] == call, item.get("call_id")) for item in _of_type(items, call, output)]
        complaints += _unmatched_in_order(halves)
    for item in _of_type(items, *CALL_OF_OUTPUT):
        if not isinstance(item.get("output"), (str, list)) or item["output"] == []:
            complaints.append(f"result {item.get('call_id')} has no output")
    calls = [{"id": c["call_id"], "function": c} for c in _of_type(items, "function_call")]
    complaints += _chat_assistant({"content": "any", "tool_calls": calls or None})
    return [*complaints, *_reasoning_items(items, issued)]


def _reasoning_items(items, issued):
    def identity(item):
        return item and (item.get("type"), item.get("id"), item.get("call_id"))

    def followers(history):
        return [(item, identity(after)) for item, after in zip(history, [*history[1:], None])]

    def owners(history):
        reasoning = None
        for previous, item in zip([{}, *history], history):
            # A call after an output may be of the same reply. Anything else there opens a new one.
            if previous.get("type", "").endswith("_output") and "call_id" not in item:
                reasoning = None
            if item.get("type") == "reasoning":
                reasoning = item
            elif item.get("role", "assistant") != "assistant":
                reasoning = None
            elif item.get("id") and not item.get("type", "").endswith("_output"):
                yield item["id"], reasoning

    known = [pair for pair in followers(issued) if pair[0].get("type") == "reasoning"]
    for item, follower in followers(items):
        if item.get("type") == "reasoning" and (item, follower) not in known:
            yield "a reasoning item was changed, or lost the item that followed it"
    needed, present = dict(owners(issued)), _of_type(items, "reasoning")
    for item_id, _ in owners(items):
        if item_id not in needed:
            yield f"item id {item_id} was never issued"
        elif needed[item_id] and needed[item_id] not in present:
            yield f"item {item_id} lost its reasoning item"


# LangChain, whose messages reach a provider that has its own rules

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "tool": "tool", "system": "system"}


def langchain_fields(message):
    """The role and the fields of a message in any of its three dict shapes."""
    if "lc" in message:
        kind, fields = message["id"][-1], message["kwargs"]
    else:
        kind, fields = message["type"], message.get("data", message)
    return _LANGCHAIN_ROLES.get(re.sub("Message(Chunk)?$", "", kind).lower(), "user"), fields


def langchain_copies(fields):
    """The call ids in each place where LangChain keeps a copy of a message's calls."""
    blocks = [block for block in fields["content"] if isinstance(block, dict)]
    return [
        [call["id"] for call in (*fields.get("tool_calls", ()), *fields.get("invalid_tool_calls", ()))],
        [call["id"] for call in fields.get("tool_call_chunks", ())],
        [call["id"] for call in fields.get("additional_kwargs", {}).get("tool_calls", ())],
        [block["id"] for block in _of_type(blocks, "tool_use", "tool_call")],
        [block["call_id"] for block in _of_type(blocks, "function_call")],
    ]


def langchain(messages, issued, binds_thinking=True):
    ids = [fields["id"] for _, fields in map(langchain_fields, messages) if fields.get("id")]
    complaints = [f"message id {each} is repeated" for each in _repeats(ids)]
    for role, fields in map(langchain_fields, messages):
        calls, *copies = langchain_copies(fields)
        complaints += [f"a copy of call {each} outlives it" for copy in copies for each in copy if each not in calls]
        if role == "assistant" and fields.get("additional_kwargs", {}).get("tool_calls") == []:
            complaints.append("tool_calls is an empty array")
    for_anthropic = anthropic(_for_anthropic(messages), _for_anthropic(issued), binds_thinking)
    return [
        *complaints,
        *for_anthropic,
        *openai_chat(_for_chat(messages), _for_chat(issued)),
        *_reasoning_items(_for_responses(messages), _for_responses(issued)),
    ]


def _langchain_blocks(fields):
    content = fields["content"]
    parts = content if isinstance(content, list) else [content] if content else []
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]


def _for_anthropic(messages):
    converted = []
    for role, fields in map(langchain_fields, messages):
        blocks = _langchain_blocks(fields)
        if role == "tool":
            role, blocks = "user", [{"type": "tool_result", "tool_use_id": fields["tool_call_id"], "content": blocks}]
        calls = [*fields.get("tool_calls", ()), *fields.get("invalid_tool_calls", ())]
        blocks = [b for b in blocks if b["type"] not in ("tool_use", "tool_call", "function_call", "reasoning")]
        blocks += [{"type": "tool_use", "id": call["id"], "input": call["args"]} for call in calls]
        if converted or role != "system":
            converted.append({"role": role, "content": blocks})
    return converted


def _for_chat(messages):
    converted = []
    for role, fields in map(langchain_fields, messages):
        extra = fields.get("additional_kwargs", {})
        signatures = extra.get("__gemini_function_call_thought_signatures__", {})
        message = {"role": role, "content": _of_type(_langchain_blocks(fields), "text") or ""}
        message.update(tool_call_id=fields.get("tool_call_id"), reasoning_content=extra.get("reasoning_content"))
        calls = [
            {"id": each, "extra_content": {"google": {"thought_signature": signatures.get(each)}}}
            for each in langchain_copies(fields)[0]
        ]
        converted.append({**message, "tool_calls": calls or None})
    return converted


def _for_responses(messages):
    items = []
    for role, fields in map(langchain_fields, messages):
        blocks = _of_type(_langchain_blocks(fields), "reasoning", "function_call", "text")
        items += blocks if role == "assistant" else [{"role": "user"}]
    return items


# Session logs


def claude_code(records, issued):
    known = {record["uuid"] for record in records if "uuid" in record}
    lost = {record["uuid"] for record in issued if "uuid" in record} - known
    links = ("parentUuid", "logicalParentUuid", "leafUuid", "sourceToolAssistantUUID")
    complaints = [f"{key} points to a deleted record" for r in records for key in links if r.get(key) in lost]
    complaints += ["a record is its own parent" for r in records if r.get("parentUuid", 0) == r.get("uuid")]
    messages = [record["message"] for record in records if record.get("type") in ("user", "assistant")]
    complaints += ["a message is empty" for message in messages if not message.get("content")]
    blocks = [block for message in messages for block in _blocks(message)]
    results = _of_type(blocks, "tool_result")
    complaints += [complaint for block in results for complaint in _anthropic_result(block)]
    # The client pairs by id, in whatever order the lines were written.
    calls = [block["id"] for block in _of_type(blocks, "tool_use")]
    surplus = Counter(block["tool_use_id"] for block in results)
    surplus.subtract(calls)
    complaints += [f"{each} has {count:+} results" for each, count in surplus.items() if count]
    replies = {}
    for message in messages:
        replies.setdefault(message.get("id"), []).extend(block.get("type") in THINKING for block in _blocks(message))
    # The client discards a reply that is nothing but thinking, and sends any other as it is.
    complaints += [
        f"{name} ends in thinking" for name, each in replies.items() if each[-1:] == [True] and not all(each)
    ]
    return [*complaints, *_ancestry(records, issued)]


def _chain(records):
    """What the client finds by walking back from the last message. One row of a reply brings in the others."""
    by_uuid = {record["uuid"]: record for record in records if "uuid" in record}
    record = next((each for each in reversed(records) if each.get("type") in ("user", "assistant")), None)
    found = {}
    while record and record.get("uuid") not in found:
        found[record.get("uuid")] = _name_on_chain(record)
        record = by_uuid.get(record.get("parentUuid"))
    return set(found.values()) - {None}, record is not None


def _name_on_chain(record):
    if record.get("type") == "assistant":
        return record["message"].get("id")
    is_result = record.get("type") == "user" and _of_type(_blocks(record["message"]), "tool_result")
    return None if is_result or record.get("type") not in ("user", "attachment") else record.get("uuid")


def _ancestry(records, issued):
    (now, loops), (then, _) = _chain(records), _chain(issued)
    yield from (f"{name} fell off the chain" for name in (then - now) & set(map(_name_on_chain, records)))
    if loops:
        yield "the chain is a loop"


def codex(records, issued):
    def items(rollout):
        return [record["payload"] for record in rollout if record.get("type") == "response_item"]

    return openai_responses(items(records), items(issued))


# The plain format has no provider, only the pairing.


def plain(messages, issued):
    halves = [
        (key == "toolUses", part["tool_use_id"])
        for message in messages
        for key in ("toolUses", "toolResults")
        for part in message.get(key) or []
    ]
    empty = [m for m in messages if not (m.get("text") or m.get("toolUses") or m.get("toolResults"))]
    return [*_unmatched_in_order(halves), *("a message is empty" for _ in empty)]
