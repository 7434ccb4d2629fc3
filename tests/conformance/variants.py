"""Wrong versions of the library, each one edit away from the real one: rule, fault, old text, new text, by file."""

VARIANTS = {
    "core/pairing.py": [
        ("PIN-3", "one-more-message-pinned", "- preserve_recent_messages, 0)", "- preserve_recent_messages - 1, 0)"),
        ("PIN-1", "first-message-not-pinned", "entry.turn <= first", "entry.turn < first"),
        ("PIN-2", "system-prompt-takes-the-first-pin", 'not in ("", "system")', '!= ""'),
        ("PIN-4", "both-halves-must-be-pinned", "index in pinned or result", "index in pinned and result"),
        ("PAIR-1", "first-use-is-answered", "yield uses[-1][1]", "yield uses[0][1]"),
        ("PAIR-2", "first-of-two-results-wins", "len(outputs) == 1", "len(outputs) >= 1"),
        ("PAIR-2", "twins-pair", " and not twins", ""),
        ("PAIR-3", "early-result-is-an-orphan", "== [(0, 1), (1, 0)]", "== []"),
    ],
    "core/user_text.py": [
        ("USER-2", "reply-found-anywhere", "_USER_REPLY.match(", "_USER_REPLY.search("),
        ("USER-3", "feedback-needs-no-error", "output.is_error and _FEEDBACK", "_FEEDBACK"),
        ("GOAL-2", "four-prompts", "_GOAL_PROMPTS = 3", "_GOAL_PROMPTS = 4"),
        ("GOAL-4", "notice-name-forgotten", "|turn_aborted", ""),
    ],
    "core/text.py": [
        ("TEXT-3", "clip-is-one-too-long", "text[: limit - 1]", "text[:limit]"),
        ("TEXT-4", "json-escapes-non-ascii", "ensure_ascii=False", "ensure_ascii=True"),
    ],
    "jev/estimate.py": [
        ("EST-3", "switches-are-free", "7 * switch", "0 * switch"),
        ("EST-4", "rounds-down", "-(-amount_in_tenths // 10)", "amount_in_tenths // 10"),
    ],
    "core/options.py": [
        ("OPT-2", "booleans-are-numbers", " and not isinstance(value, bool)", ""),
    ],
    "core/notes.py": [
        ("NOTE-4", "imitations-are-believed", "note if len(body) <=", "note if 0 <="),
        ("GAP-1", "gaps-are-three-dots", 'GAP = "…"', 'GAP = "..."'),
    ],
    "formats/plain.py": [
        ("BUILD-5", "mirror-is-left-behind", "updated(use, text=edit.text)", "use"),
        ("BUILD-6", "whitespace-keeps-a-message", 'get(item, "text").strip()', 'get(item, "text")'),
        ("BUILD-7", "emptied-results-stay", "else ABSENT", "else []"),
    ],
    "jev/state.py": [
        ("ROOM-2", "exact-fit-is-refused", "<= 10 * limit", "<= 10 * limit - 10"),
        ("RED-1", "clips-before-redacting", "clip(redact(prompt), _PROMPT_CHARS)", "redact(clip(prompt, 500))"),
        ("FIT-1", "first-cap-is-one-more", '"full": 1000', '"full": 1001'),
        ("FIT-2", "stage-2-skipped", '"inputs<=200": 200, ', ""),
        ("FIT-3", "stage-3-skipped", ', "inputs<=60": 60', ""),
        ("FIT-4", "abridges-at-590", "> _ABRIDGE_OVER", ">= _ABRIDGE_OVER"),
        ("FIT-4", "abridges-pinned-texts-in-turn", "old + [line for line in lines if not line.old]", "lines"),
        ("FIT-5", "short-texts-are-not-collapsed", "if line.text:", "if len(line.text) > 20:"),
        ("FIT-6", "compacts-newest-first", "old:\n        if line.calls:", "old[::-1]:\n        if line.calls:"),
        ("FIT-7", "stage-7-skipped", "if not line.calls:", "if False:"),
        ("FIT-8", "merges-across-roles", ' and first.shown["role"] == line.shown["role"]', ""),
    ],
    "jev/questions.py": [
        ("ASK-3", "exactly-full-batch-is-split", "used + cost > room", "used + cost >= room"),
        ("ASK-4", "sixty-six-questions", ">= MAX_QUESTIONS", "> MAX_QUESTIONS"),
    ],
    "jev/asking.py": [
        ("ASK-6", "larger-half-first", "len(questions) // 2", "(len(questions) + 1) // 2"),
    ],
    "jev/wire.py": [
        ("WIRE-5", "firewall-blames-the-key", "status == 403 and reply is _NOT_JSON", "False"),
    ],
    "threshold.py": [
        ("DECIDE-3", "result-must-beat-the-threshold", "keep_result >= threshold", "keep_result > threshold"),
        ("DECIDE-4", "call-must-beat-the-threshold", "keep_call >= threshold", "keep_call > threshold"),
        ("BUILD-2", "slack-is-one-less", "head_chars + MAX_LENGTH + 1", "head_chars + MAX_LENGTH"),
        ("BUILD-3", "keeps-the-tail", "body[:head_chars]", "body[-head_chars:]"),
        ("ROOM-2", "room-for-one-call-only", "space - wanted", "space - needed"),
    ],
    "pipeline.py": [
        ("STAT-3", "pinned-calls-count-as-kept", 'actions["keep"] - pinned', 'actions["keep"]'),
    ],
}
