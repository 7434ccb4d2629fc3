"""One compaction: the shim's request on standard input, and the answer on standard output, both as JSON."""

import gc
import json
import sys

from ..core.text import to_json
from .hook import answer

gc.disable()  # nothing dies before the process does
reply = to_json(answer(json.load(sys.stdin.buffer)))
sys.stdout.buffer.write(reply.encode("utf-8", "backslashreplace"))  # which writes a lone surrogate as its JSON escape
