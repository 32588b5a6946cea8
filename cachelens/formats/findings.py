"""Findings that several formats report in the same words."""

from cachelens.core.records import Finding

SUMMARIZED = Finding("compaction", "proven", "the history was replaced by a summary")
CLEARED = Finding("compaction", "proven", "old content was cleared from the history")
REWOUND = Finding("branch", "likely", "the conversation went back to an earlier reply")
RESUMED = Finding("resume", "likely", "the session was closed and resumed")
_OWN_PROMPT = "the call that writes a summary has a system prompt of its own"
SUMMARIZING = Finding("system_changed", "likely", _OWN_PROMPT, _OWN_PROMPT)
