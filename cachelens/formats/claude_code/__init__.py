"""Claude Code transcripts (1.0 to 2.1) and `--output-format stream-json`."""

from typing import Any

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.claude_code import bookkeeping
from cachelens.formats.claude_code.lines import decode_line
from cachelens.formats.claude_code.reader import TranscriptReader
from cachelens.formats.dialogue import Origin, Utterance, origin, spoken
from cachelens.inputs.json_scan import Fields, text_field


class ClaudeCode(Format):
    reader_class = TranscriptReader
    decode = staticmethod(decode_line)
    texts = staticmethod(bookkeeping.texts)

    def claims(self, fields: Fields) -> bool:
        has_session = "sessionId" in fields or "session_id" in fields
        telling = {"assistant": "message", "result": "modelUsage"}.get(text_field(fields, "type"))
        return "parentUuid" in fields or (has_session and telling in fields)

    def utterances(self, record: bytes) -> list[Utterance]:
        line = msgspec.json.decode(record, type=dict[str, Any])
        is_aside = line.get("isSidechain") or line.get("isMeta") or line.get("isCompactSummary")
        return [] if is_aside else spoken(line.get("message"))

    def origin(self, record: bytes) -> Origin:
        line = msgspec.json.decode(record, type=dict[str, Any])
        return origin(line.get("sessionId") or line.get("session_id"), line.get("cwd"))
