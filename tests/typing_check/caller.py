"""A program that uses the library. It is only type-checked, and never run:

    mypy --strict tests/typing_check/caller.py

Each `type: ignore` marks a mistake that must be caught, since `--strict` refuses one that is not needed.
"""

from typing import Any, Literal, TypedDict

from typing_extensions import assert_type

from jevcompact import (
    Action,
    CompactOptions,
    Compactor,
    CompactResult,
    Decision,
    FolderArchive,
    JevClient,
    Message,
    Questions,
    Reason,
    ScriptedAsker,
    advice_prompt,
    apply_decisions,
    compact,
    compact_messages,
    compact_to_budget,
    recall,
)


class ChatMessage(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class OwnAsker:
    def ask(self, state: dict[str, Any], questions: Questions) -> dict[str, Any]:
        return {"answers": {name: {"noul": 0.5} for name in questions}}


def messages_keep_their_type(chat: list[ChatMessage], plain: tuple[Message, ...]) -> None:
    assert_type(compact_to_budget(chat), CompactResult[ChatMessage])
    assert_type(compact_to_budget(chat).messages, list[ChatMessage])
    assert_type(compact_to_budget(plain).messages, list[Message])
    assert_type(compact(chat, ScriptedAsker()).messages, list[ChatMessage])
    assert_type(compact_messages(plain).messages, list[Message])
    assert_type(apply_decisions(chat, []), list[ChatMessage])
    assert_type(Compactor(100_000)(chat), list[ChatMessage])


def an_archive_is_any_mapping_of_strings(chat: list[ChatMessage], in_memory: dict[str, str]) -> None:
    compact_to_budget(chat, archive=in_memory)
    assert_type(recall(FolderArchive("archive"), "1a2b3c4d5e"), str)
    compact_to_budget(chat, archive="archive")  # type: ignore[arg-type]


def an_asker_needs_no_base_class(chat: list[ChatMessage]) -> None:
    compact(chat, OwnAsker(), CompactOptions(keep_threshold=0.2))
    compact_to_budget(chat, asker=JevClient())
    compact(chat, "jev")  # type: ignore[arg-type]


def thinking_is_one_of_three_words(chat: list[ChatMessage]) -> None:
    compact_to_budget(chat, thinking="drop")
    compact_to_budget(chat, thinking="remove")  # type: ignore[arg-type]
    advice_prompt(chat, thinking="remove")  # type: ignore[arg-type]
    compact_messages(chat, thinking="remove")  # type: ignore[arg-type]
    Compactor(100_000, thinking="remove")  # type: ignore[arg-type]


def a_misspelt_action_or_reason_is_caught(decision: Decision) -> list[bool]:
    assert_type(decision.action, Action)
    assert_type(decision.reason, Reason)
    Decision("t1", "a", "bash", "drop", "kept", 1, 2)  # type: ignore[arg-type]
    return [
        decision.action == "drop_call",
        decision.action == "dropped",  # type: ignore[comparison-overlap]
        decision.reason == "pined",  # type: ignore[comparison-overlap]
    ]
