"""What enters a conversation between two calls, as sizes."""

from typing import Self

from msgspec import Struct, field

from cachelens.core.records import Call

# Keys of `Call.added_chars` that name no tool. No provider allows a + in a tool's name.
PERSON = ""
CLIENT_MARK = "+"
ATTACHMENTS, INSTRUCTIONS, SKILLS = "+attachments", "+instructions", "+skills"
MCP_SERVER = "+mcp:"  # and the server's name

CHARS_PER_TOKEN = 4  # wherever no count of tokens is logged
LARGE_RESULT_CHARS = 4000  # no client lets a limit on tool output go lower
_MAX_LARGE_RESULTS = 64  # of one tool, between two calls


def mcp_server_of(tool: str) -> str | None:
    """As a key of `Call.added_chars`."""
    return MCP_SERVER + tool.split("__")[1][:80] if tool.startswith("mcp__") else None


class Additions(Struct, gc=False, array_like=True):
    chars: dict[str, int] = field(default_factory=dict)
    large_results: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def add(self, source: str, chars: int) -> None:
        self.chars[source] = self.chars.get(source, 0) + chars

    def add_result(self, tool: str, chars: int) -> None:
        self.add(tool, chars)
        if chars > LARGE_RESULT_CHARS:
            sizes = self.large_results.get(tool, ())
            self.large_results[tool] = (*sizes, chars)[:_MAX_LARGE_RESULTS]

    def copy(self) -> Self:
        return type(self)(self.chars.copy(), self.large_results.copy())

    def put_on(self, call: Call) -> None:
        call.added_chars, call.large_results = self.chars or None, self.large_results or None
