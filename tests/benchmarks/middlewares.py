"""Our LangChain middleware beside LangChain's own two, on replayed sessions.

    python -m tests.benchmarks.middlewares FOLDER

It needs the packages of tests/providers/requirements.txt. The real middlewares get LangChain messages, the same limit
and the same token count, and otherwise their defaults. No model is asked: there is no advice, and every summary is
the same filler of SUMMARY_TOKENS tokens, so it gets no credit for what a real one would keep. Cost includes the
requests for summaries. LangChain shows its summarizer only the last 4,000 tokens, from a user's message on, and asks
for no summary if there is none.
"""

import argparse
import logging
import os
from functools import partial
from itertools import count

from langchain.agents.middleware import (
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    ModelRequest,
    ModelResponse,
    SummarizationMiddleware,
)
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.runtime import Runtime

from jevcompact import Message, ToolResult, ToolUse
from jevcompact.cli.evaluate import sessions_in
from jevcompact.cli.evaluation.loop import CACHE_READ, NOT_COMPACTING, Comparison, tokens_of
from jevcompact.cli.folders import find_inputs
from jevcompact.core.tokens import context_tokens
from jevcompact.integrations.langchain import CompactionMiddleware

SUMMARY_TOKENS = 2000
OUTPUT_PRICE = 5  # times that of an uncached input token
_SENTENCE = "The work so far went as was planned. "
SUMMARY = _SENTENCE * round(100 * SUMMARY_TOKENS / context_tokens(_SENTENCE * 100))
MODEL = FakeListChatModel(responses=[SUMMARY])


class Thread:
    """A method for the replay: it keeps LangChain's state, and runs a middleware on it before each request."""

    def __init__(self, make_middleware, summary_costs, token_limit):
        self.summary_costs = summary_costs
        self._messages = []
        self._sent = 0  # how many messages the last view had
        self._ids = count()
        self._known = {}  # a message's plain form and tokens, by its id and content
        self._middleware = make_middleware(self, token_limit)

    def __call__(self, view):
        self._messages += self._as_langchain(view[self._sent :])
        sent = self._request()
        self._sent = len(sent)
        return [self._read(message)[0] for message in sent]

    def tokens(self, messages):
        return sum(self._read(message)[1] for message in messages)

    def summarize(self, price, messages, prompt=""):
        self.summary_costs.append(price * self.tokens(messages) + OUTPUT_PRICE * SUMMARY_TOKENS)
        return SUMMARY

    def _request(self):
        state = {"messages": self._messages}
        if isinstance(self._middleware, SummarizationMiddleware):
            if update := self._middleware.before_model(state, Runtime()):
                self._messages = update["messages"][1:]  # after the mark that removes all others
            return self._messages
        request = ModelRequest(model=MODEL, messages=self._messages, state=state, runtime=Runtime())
        return self._middleware.wrap_model_call(request, lambda sent: ModelResponse(sent.messages)).result

    def _as_langchain(self, rows):
        """A log has a row for each block of a reply, where LangChain has one message."""
        messages = []
        for row in rows:
            for result in row.tool_results:
                status = "error" if result.is_error else "success"
                messages.append(ToolMessage(result.text, tool_call_id=result.tool_use_id, status=status))
            if row.role == "assistant":
                reply = messages.pop() if messages and messages[-1].type == "ai" else AIMessage("")
                calls = [{"id": use.tool_use_id, "name": use.tool, "args": use.input} for use in row.tool_uses]
                messages.append(AIMessage(f"{reply.text}\n{row.text}".strip(), tool_calls=reply.tool_calls + calls))
            elif row.text:
                messages.append(SystemMessage(row.text) if row.role == "system" else HumanMessage(row.text))
        for message in messages:
            message.id = str(next(self._ids))
        return messages

    def _read(self, message):
        key = (message.id, str(message.content), repr(getattr(message, "tool_calls", None)))
        if key not in self._known:
            plain = _as_plain(message)
            self._known[key] = plain, tokens_of(plain)
        return self._known[key]


def _as_plain(message):
    if message.type == "tool":
        return Message("user", tool_results=[ToolResult(message.tool_call_id, message.text, message.status == "error")])
    if message.type == "ai":
        uses = [ToolUse(call["id"], call["name"], call["args"]) for call in message.tool_calls]
        return Message("assistant", str(message.text), uses)
    return Message("system" if message.type == "system" else "user", str(message.text))


def ours(thread, limit):
    """Its request for a summary repeats the conversation, so the cache serves it."""
    return CompactionMiddleware(limit, archive={}, advisor=False, summarizer=partial(thread.summarize, CACHE_READ))


def summarization(thread, limit, **options):
    summarizer = partial(thread.summarize, 1)
    options.update(trigger=("tokens", limit), token_counter=thread.tokens, summarizer=lambda old: summarizer(old))
    return SummarizationMiddleware(MODEL, **options)


def summarization_to_half(thread, limit):
    return summarization(thread, limit, keep=("tokens", limit // 2))


def clearing(thread, limit):
    return ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=limit)], token_counter=thread.tokens)


MIDDLEWARES = {
    "CompactionMiddleware": ours,
    "SummarizationMiddleware": summarization,
    "  keeping half of the limit": summarization_to_half,
    "ClearToolUsesEdit": clearing,
}


def compare(files, limit):
    summary_costs = {name: [] for name in MIDDLEWARES}
    methods = {name: partial(Thread, make, summary_costs[name]) for name, make in MIDDLEWARES.items()}
    comparison = Comparison(limit, methods)
    for session in sessions_in(files):
        comparison.add(session)
    print(f"{comparison.sessions} sessions under {limit:,} tokens, {comparison.edits} edits, {comparison.names} names")
    if not comparison.sessions:
        return
    rows = comparison.rows()
    print(
        f"{'':28}"
        + "".join(f"{title:>14}" for title in ("cache breaks", "summaries", "cost", "over", "edits", "names"))
    )
    for name, costs in summary_costs.items():
        row = rows[name]
        cost = (row["tokens"] + sum(costs)) / rows[NOT_COMPACTING]["tokens"]
        shares = [row.get(column, float("nan")) for column in ("over", "edits", "names")]
        figures = [row["steps"], len(costs) / comparison.sessions, cost, *shares]
        print(f"{name:28}" + "".join(f"{figure:14.2f}" for figure in figures))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", help="of transcripts")
    parser.add_argument("--limits", type=int, nargs="+", default=[100_000])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file")
    arguments = parser.parse_args()
    os.environ["LANGSMITH_TRACING_V2"] = "false"  # the transcripts stay on this machine
    logging.getLogger("jevcompact").setLevel(logging.ERROR)  # the table counts the requests that are over the limit
    for limit in arguments.limits:
        compare(find_inputs([arguments.folder])[:: arguments.every], limit)


if __name__ == "__main__":
    main()
