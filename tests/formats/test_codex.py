from .helpers import CUT, LONG, drop, reasons, truncate, user
from .test_openai_responses import REASONING, call, output

META = {"type": "session_meta", "payload": {"id": "session"}}


def rows(*items):
    return [{"timestamp": "2026-01-01T00:00:00Z", "type": "response_item", "payload": item} for item in items]


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def test_events_are_neither_edited_nor_counted():
    mirror = event("exec_command_end", call_id="a", stdout=LONG)
    result = truncate([META, *rows(user(), call()), mirror, *rows(output())])
    assert result.messages == [META, *rows(user(), call()), mirror, *rows(output(content=CUT))]
    assert result.stats.tokens_before == truncate([user(), call(), output()]).stats.tokens_before


def test_reasoning_goes_with_its_call_across_events():
    count = event("token_count")
    rollout = [META, *rows(user(), REASONING), count, *rows(call(), output())]
    assert drop(rollout).messages == [META, *rows(user()), count]


def test_a_reply_split_by_its_own_outputs_is_one_step():
    rollout = rows(user(), REASONING, call("a", id="fc_1"), output("a"), call("b", id="fc_2"), output("b"))
    assert reasons(drop(rollout, "t1")) == ["call_required", "kept"]


def test_only_what_follows_the_last_compaction_is_live():
    compacted = {"type": "compacted", "payload": {"message": "", "replacement_history": [user()]}}
    dead = [META, *rows(user(), call("a"), output("a")), compacted]
    result = drop([*dead, *rows(call("b"), output("b"))])
    assert result.messages == dead
    assert result.stats.chars_before < 2 * len(LONG)


def test_a_turn_that_was_rolled_back_is_not_live():
    undone = [*rows(user("Undo this."), call("b"), output("b")), event("thread_rolled_back", num_turns=1)]
    assert drop([META, *rows(user(), call("a"), output("a")), *undone]).messages == [META, *rows(user()), *undone]


def test_hosted_tools_and_unknown_rows_pass_through():
    hosted = rows({"type": "web_search_call"}, {"type": "tool_search_output", "call_id": "a", "tools": []})
    rollout = [META, *rows(user()), META, *hosted, {"type": "world_state", "payload": {}}]
    assert drop(rollout).messages == rollout
