"""What an agent did, in no particular format, and a Hypothesis strategy for it."""

from dataclasses import dataclass, field
from typing import Optional

from hypothesis import strategies as st

SAID = "said"  # opens everything that the user or the assistant says
PRIVATE = "zqprivate"  # is in results, and nowhere else
SECRET = "ghp_" + "a1B2c3" * 6
REJECTION = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@dataclass
class Call:
    serial: int  # unlike the id, never repeated
    id: str
    tool: str = "Read"
    input: Optional[dict] = field(default_factory=dict)  # None for an orphan result
    result: Optional[str] = ""  # None for an unanswered call
    is_error: bool = False
    extra: str = ""  # an "image" or a "document" in the result, where the format has them


@dataclass
class Step:
    """One reply of the model, with the prompt before it and the results after it."""

    prompt: str = ""
    text: str = ""
    calls: list = field(default_factory=list)
    thinking: bool = False
    oddity: str = ""  # each format reads these in its own way; see `writers`


def listing(serial, lines, snippet=""):
    return "\n".join(f"{at}\t{PRIVATE} load_{serial}_{at % 7}(src/part_{at}.py) {snippet}" for at in range(lines))


def plain_story(steps=8, thinking=False):
    """Reads of long files, one a step."""
    calls = [Call(n, f"c{n}", input={"file_path": f"src/part_{n}.py"}, result=listing(n, 40)) for n in range(steps)]
    return [Step("" if n else f"{SAID} by the user", calls=[call], thinking=thinking) for n, call in enumerate(calls)]


_AWKWARD = ["\ud800", "\udfff x", "\r\n", "\u2028", "\x00", "…", "… result:\n", "日本語", "👩‍👩‍👧", '"\\', SECRET]
_SNIPPETS = st.lists(st.sampled_from(_AWKWARD) | st.text(st.characters(), max_size=6), min_size=1, max_size=4)
_ODDITIES = ["", "", "", "split", "interleaved", "late thinking", "server tool", "system"]
_FATES = ["", "", "", "", "", "error", "image", "document", "unanswered", "orphan", "repeated id", "rejected"]
_TOOLS = ["Read", "Read", "Bash", "Write", "Edit", "lookup", "AskUserQuestion"]
_CALLS = st.tuples(st.sampled_from(_TOOLS), st.sampled_from(_FATES), st.sampled_from([25, 60, 8, 1, 0]))
_STEPS = st.tuples(
    st.sampled_from([False, False, False, True]),
    st.booleans(),
    st.lists(_CALLS, min_size=1, max_size=3) | st.lists(_CALLS, max_size=1),
    st.booleans(),
    st.sampled_from(_ODDITIES),
)


@st.composite
def stories(draw):
    snippets, story, serial = draw(_SNIPPETS), [], 0
    for number, (prompts, speaks, sketches, thinking, oddity) in enumerate(
        draw(st.lists(_STEPS, min_size=2, max_size=8))
    ):
        snippet, calls = snippets[number % len(snippets)], []
        for sketch in sketches:
            serial += 1
            calls.append(_call(serial, *sketch, snippet))
        prompt = f"{SAID} by the user, {number}: {snippet} " if prompts or not number else ""
        speaks = speaks or all(call.input is None for call in calls)
        story.append(Step(prompt, f"{SAID} {number}: {snippet}\n" if speaks else "", calls, thinking, oddity))
    return story


def _call(serial, tool, fate, lines, snippet):
    long = "".join(f"value_{serial}_{at} = compute({at}) {snippet}\n" for at in range(30))
    arguments = {
        "Bash": {"command": long if serial % 2 else f"make {snippet}", "timeout": 1.5},
        "Write": {"file_path": f"src/part_{serial}.py", "content": long},
        "Edit": {"file_path": "src/part_1.py", "old_string": long.upper(), "new_string": long},
        "lookup": {"filter": {"any": [snippet, None, long]}, f"key {snippet}": long},
    }.get(tool, {"file_path": f"src/part_{serial % 3}.py"})
    result = (REJECTION if fate == "rejected" else "") + listing(serial, lines, snippet)
    return Call(
        serial,
        f"c{max(serial - 2 + serial % 2, 0)}" if fate == "repeated id" else f"c{serial}",
        tool,
        None if fate == "orphan" else arguments,
        None if fate == "unanswered" else result,
        is_error=fate in ("error", "rejected"),
        extra=fate if fate in ("image", "document") else "",
    )
