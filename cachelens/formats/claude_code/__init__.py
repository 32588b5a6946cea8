"""Claude Code transcripts (1.0 to 2.1) and `--output-format stream-json`."""

from typing import Any

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.claude_code import bookkeeping
from cachelens.formats.claude_code.lines import decode_line
from cachelens.formats.claude_code.reader import TranscriptReader
from cachelens.formats.dialogue import Origin, Utterance, origin, spoken
from cachelens.formats.headings import Heading
from cachelens.inputs.json_scan import Fields, text_field


class _HeadingLine(msgspec.Struct, rename="camel"):
    session_id: str
    ai_title: str | None = None
    custom_title: str | None = None
    pr_number: int | None = None
    pr_repository: str = ""


class ClaudeCode(Format):
    reader_class = TranscriptReader
    decode = staticmethod(decode_line)
    texts = staticmethod(bookkeeping.texts)
    heading_markers = (b'"ai-title"', b'"custom-title"', b'"pr-link"')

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

    def heading(self, record: bytes) -> Heading:
        line = msgspec.json.decode(record, type=_HeadingLine)
        pull_request = f"{line.pr_repository}#{line.pr_number}" if line.pr_number else None
        title = line.custom_title or line.ai_title
        return Heading(line.session_id, title, bool(line.custom_title), pull_request)
