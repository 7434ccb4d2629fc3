"""One command: the shim's request on standard input, and the answer on standard output, both as JSON."""

import gc
import json
import sys

from ..core.text import to_json

gc.disable()  # nothing dies before the process does

# Each command imports only what it needs, since the user waits for `start` in every session.
command = sys.argv[1]
if command == "start":
    from .recalling import start as answer
elif command == "recall":
    from .recalling import answer_recall as answer
else:
    from .hook import answer

reply = to_json(answer(json.load(sys.stdin.buffer)))
sys.stdout.buffer.write(reply.encode("utf-8", "backslashreplace"))  # which writes a lone surrogate as its JSON escape
