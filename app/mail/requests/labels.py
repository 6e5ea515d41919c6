"""The labels that the request tagger gives to words. docs/languages.md says what each means."""

CARRIER, ASIDE, UNKNOWN = "-", "aside", "unknown"
"""A word with no meaning of its own, a remark that changes nothing, and a word that has no part."""

ACTS = {
    "find": ("search", "list", "read"),
    "count": ("search", "list"),
    "read": ("read", "next", "previous", "search", "list"),
    "details": ("details",),
    "contact": ("contact",),
    "spell": ("spell",),
    "reply": ("reply",),
    "forward": ("forward", "compose"),
    "compose": ("compose",),
    "delete": ("delete", "file"),
    "archive": ("file",),
    "move": ("file", "delete", "restore"),
    "restore": ("restore", "file", "undo"),
    "mark": ("mark", "file"),
    "flag": ("mark",),
    "unflag": ("mark",),
    "resume": ("send", "correct", "read"),
    "send": ("send",),
    "save": ("save",),
    **dict.fromkeys(("replace", "add", "retitle"), ("correct",)),
    "unable": ("unsupported",),
}
"""The labels of verbs, each with the acts that a request with that verb can have."""

WITH_VERBS = {act for acts in ACTS.values() for act in acts} - {"next", "previous", "undo"}
"""The acts that have a request. Any other is the same whatever its words."""

CHANGING = frozenset(("delete", "archive", "move", "restore", "mark", "flag", "unflag", "forward"))

PEOPLE = frozenset(("from", "to", "recipient", "copy"))
TOPICS = frozenset(("about", "subject", "mentions"))
VERBATIM = frozenset(("text", "title", "old", "new"))
NAMES = PEOPLE | TOPICS | {"named", "folder", "dest", "old", "new"}
"""The labels of words that are looked for in the mailbox or in the draft."""

OPEN = NAMES | VERBATIM | {UNKNOWN}
"""The labels that any word may have."""

STATES = frozenset(("unread", "seen", "flagged", "unflagged", "attachment", "newsletter"))
CONDITIONS = STATES | TOPICS | {"from", "to", "same", "named", "folder", "date"}
NUMBERS = frozenset(("it", "one", "many", "them", "rest"))
LOGIC = frozenset(
    ("or", "not", "not_that", "except", "before", "after", "since", "until", "through")
)
SELECTING = CONDITIONS | NUMBERS | LOGIC | {"and", "also", "place", "anywhere", "thread"}
MARKS = frozenset(("as_read", "as_unread", "as_flagged", "as_unflagged"))
TURNING = frozenset(("then", "repair", "dont", "ask", "other", "vague"))

LABELS = frozenset(
    (
        *(*ACTS, *SELECTING, *MARKS, *OPEN, *TURNING, CARRIER, ASIDE),
        *("everyone", "too", "instead", "sentence", "word"),
        *("whole", "code", "is_flagged", "is_read", "has_files"),
    )
)

EXACTING = (
    SELECTING | MARKS | TURNING | PEOPLE | {UNKNOWN, "dest", "unflag", "unable", "everyone"}
) - {*("from", "named", "it", "one", "many", "anywhere", *TOPICS)}
"""The tagger's doubt counts only if one of these labels is in it. The recogniser, the mailbox or a
question settles any other."""
