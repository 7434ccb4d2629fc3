"""Files count by their type, however a format holds them."""

import pytest

from jevcompact import collect_tool_calls, compact_to_budget
from jevcompact.core.tokens import IMAGE_TOKENS
from jevcompact.formats.opaque import source_of
from jevcompact.formats.transcript import Transcript

from .stories import Call, Step
from .writers import PIXEL, WRITERS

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


@pytest.mark.parametrize(
    "name", ["anthropic", "openai-responses", "langchain-data", "bedrock", "google-genai-rest", "pydantic-ai"]
)
def test_a_results_image_is_given_as_it_is_held(name):
    [call] = collect_tool_calls(WRITERS[name].write([Step("Go.", calls=[Call(1, "a", extra="image")])]))
    [image] = call.output.image_sources
    assert (image.data or image.address) is PIXEL


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (BEDROCK_IMAGE, ("image/png", DATA, "", 400_000)),
        ({"image": {"format": "gif", "source": {"s3Location": {"uri": "s3://a"}}}}, ("image/gif", "", "s3://a", 6)),
        (
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}},
            ("image/png", "data:image/png;base64,AA", "", 24),
        ),
        ({"type": "image", "source": {"type": "file", "file_id": "file_1"}}, ("", "", "file_1", 6)),
        ({"type": "image", "id": "block_1", "url": "https://a.example"}, ("", "", "https://a.example", 17)),
    ],
)
def test_an_image_is_data_or_an_address(part, expected):
    image = source_of(part)
    assert (image.media_type, image.data, image.address, image.request_bytes) == expected
    [entry] = Transcript([{"type": "human", "content": [part]}]).entries
    assert (entry.images, entry.media_bytes) == (1, image.request_bytes)
