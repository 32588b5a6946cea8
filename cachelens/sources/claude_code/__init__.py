"""Claude Code transcripts (1.0 to 2.1) and `--output-format stream-json`."""

from cachelens.sources.base import Fields, Format, text_field
from cachelens.sources.claude_code import bookkeeping
from cachelens.sources.claude_code.lines import decode_line
from cachelens.sources.claude_code.reader import SOURCE, TranscriptReader


class ClaudeCode(Format):
    name = SOURCE
    reader_class = TranscriptReader
    decode = staticmethod(decode_line)
    texts = staticmethod(bookkeeping.texts)

    def claims(self, fields: Fields) -> bool:
        has_session = "sessionId" in fields or "session_id" in fields
        return "parentUuid" in fields or (
            has_session and "message" in fields and text_field(fields, "type") == "assistant"
        )
