"""The `Compactor`, which keeps an agent's requests under a token limit and changes their start as rarely as it can."""

from .loop import Compactor
from .questions import Advisor, Question, Summarizer

__all__ = ["Advisor", "Compactor", "Question", "Summarizer"]
