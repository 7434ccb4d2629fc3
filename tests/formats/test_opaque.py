"""Files count by their type, however a format holds them."""

import pytest

from jevcompact import compact_to_budget
from jevcompact.core.tokens import IMAGE_TOKENS

DATA = b"x" * 300_000
BEDROCK_IMAGE = {"image": {"format": "png", "source": {"bytes": DATA}}}
GEMINI_REPLY = {"role": "model", "parts": [{"text": "Seen."}]}


def tokens(*messages):
    return compact_to_budget(messages, keep=1).stats.tokens_before


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": [BEDROCK_IMAGE]},
        {"type": "human", "content": [BEDROCK_IMAGE]},
        {"type": "human", "content": [{"type": "media", "mime_type": "image/png", "data": DATA}]},
        {"inline_data": {"mime_type": "image/png", "data": DATA}},
        {"uri": "files/a", "mime_type": "image/png"},
    ],
)
def test_a_picture_counts_as_one_image(message):
    assert tokens(message) == IMAGE_TOKENS


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": [{"document": {"format": "csv", "name": "a", "source": {"bytes": DATA}}}]},
        {"role": "user", "parts": [{"inline_data": {"mime_type": "text/plain", "data": DATA}}]},
        {
            "kind": "request",
            "parts": [
                {"part_kind": "user-prompt", "content": [{"kind": "binary", "media_type": "text/csv", "data": DATA}]}
            ],
        },
    ],
)
def test_a_text_document_counts_as_all_of_its_text(message):
    assert tokens(message) == pytest.approx(len(DATA) / 3, rel=0.01)


def test_a_bare_part_is_a_prompt_to_gemini():
    assert tokens({"text": "Go."}, GEMINI_REPLY) == tokens("Go.", GEMINI_REPLY)
