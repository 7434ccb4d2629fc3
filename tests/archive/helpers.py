import re

from jevcompact import collect_tool_calls, recall
from jevcompact.archive import entries
from tests.builders import results_of, session, step


def call_of(result, tool="Bash", **arguments):
    return collect_tool_calls(session(step(tool, arguments, result)))[0]


def put(archive, entry):
    ref = entries.digest_of(entry)[:10]
    archive[ref] = entry
    return ref


def put_call(archive, result, tool="Bash", **arguments):
    return put(archive, entries.call_entry(call_of(result, tool, **arguments)))


def put_list(archive, refs):
    return put(archive, entries.list_entry(f"{ref} Bash job {n}" for n, ref in enumerate(refs)))


def answers(archive, ref, find=None):
    """Every answer, as a model would get them by following the last line of each."""
    start = 1
    while True:
        answer = recall(archive, ref, find, start)
        yield answer
        more = re.search(r"recall ref=([\w+]+)(?: start=(\d+))?(?: with the same find)?\]\Z", answer)
        if more is None:
            return
        ref, start = more[1], more[2]


def recalled(archive, ref):
    """The text of all pages."""
    pages = [page.partition("\n")[2].partition("\n[There is more: ")[0] for page in answers(archive, ref)]
    return "".join(pages)


def refs_in(text):
    return re.findall(r"ref=([0-9a-f]+)", text)


def within_reach(archive, messages):
    """The texts that a model can recall, starting from the references that it sees."""
    texts = {ref: recalled(archive, ref) for ref in refs_in("\n".join(results_of(messages)))}
    listed = {ref for text in texts.values() for ref in refs_in(text)}
    return [*texts.values(), *(recalled(archive, ref) for ref in listed)]


def look(*sources):
    """Anthropic messages with a result for each image source, and enough talk that none is pinned."""
    messages = [{"role": "user", "content": "Look."}]
    for n, source in enumerate(sources):
        use = {"type": "tool_use", "id": f"toolu_{n}", "name": "shot", "input": {"n": n}}
        content = [{"type": "text", "text": f"Page {n}."}, {"type": "image", "source": source}]
        messages.append({"role": "assistant", "content": [use]})
        messages.append(
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": use["id"], "content": content}]}
        )
    return messages + [{"role": "assistant", "content": "Seen."}, {"role": "user", "content": "Go on."}] * 3
