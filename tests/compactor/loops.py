"""Made-up loops, and ways to look at what they were sent."""

from jevcompact import compact_to_budget
from tests.formats.helpers import assistant, text, thinking, tool_result, tool_use, user
from tests.formats.stories import listing

LIMIT = 6000


def exchange(number, lines=15, tool="read"):
    """A reply with thinking and one call, and its result."""
    use = tool_use(f"c{number}", name=tool, input={"path": f"part_{number}.py"})
    return [assistant(thinking(f"s{number}"), use), user([tool_result(f"c{number}", listing(number, lines))])]


def talk(number, words=300):
    return [assistant(text(f"Finding {number}x. {'and so ' * words}")), user(f"Go on to {number + 1}.")]


def history_of(turns, first=0, each=exchange, opening="Read every part."):
    history = [user(opening)]
    for number in range(first, first + turns):
        history += each(number)
    return history


def views_of(compactor, history):
    """What the compactor returns on each turn of a loop that passes the full history."""
    return [compactor(history[:end]) for end in range(1, len(history) + 1, 2)]


def tokens(messages):
    return compact_to_budget(messages, keep=1).stats.tokens_before


def as_data(messages):
    return compact_to_budget(messages, keep=1).to_dict()["messages"]


def prefix_changes(views):
    return sum(later[: len(earlier)] != earlier for earlier, later in zip(views, views[1:]))


def blocks(messages):
    return [block for message in messages if isinstance(message["content"], list) for block in message["content"]]


class Model:
    """An advisor or a summarizer that notes what it was asked."""

    def __init__(self, reply="{}"):
        self.reply = reply
        self.questions = []

    def __call__(self, messages, prompt):
        self.questions.append((messages, prompt))
        if isinstance(self.reply, BaseException):
            raise self.reply
        return self.reply(messages) if callable(self.reply) else self.reply
