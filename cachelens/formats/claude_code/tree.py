"""What the reader remembers about the lines of a transcript, which form a tree."""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct, field
from xxhash import xxh32_digest

from cachelens.core.additions import Additions
from cachelens.core.records import Call, Finding
from cachelens.formats.claude_code.bookkeeping import RequestLog

# A growing file nearly always continues from one of its last lines.
_CHECKPOINT_LINES = 16


class Node(Struct, gc=False, array_like=True):
    """What a request that continues from a line inherits. Lines that add nothing share one."""

    response: int | None = None  # the key of the last response on the path to the root
    run: str | None = None  # names an inline subagent, which has no id of its own
    thinking: str | None = None
    sent_at: str | None = None  # of the last prompt or tool result since that response
    is_prompted: bool = False
    added_chars: dict[str, int] | None = None  # but for tool results
    findings: tuple[Finding, ...] = ()
    compaction_seconds: float | None = None
    auto_compacted_tokens: int | None = None


class Response(Struct, gc=False, array_like=True):
    """A response, with what followed it on any path: parallel tool results fork the tree."""

    call: Call
    node: Node
    last_key: int
    provider_request_id: str | None
    prompt_counts: tuple[int, int, int] = (0, 0, 0)
    output_tokens: int = -1
    passes: Sequence[Call] = ()
    tool_names: dict[str, str] = field(default_factory=dict)
    results: Additions = field(default_factory=Additions)
    thinking_chars: int = 0
    visible_chars: int = 0
    positions: int = 0
    last_block_type: str = ""
    later_findings: tuple[Finding, ...] = ()
    is_continued: bool = False


class Run(Struct):
    """A headless run. Only its first event says where it ran."""

    session_id: str | None = None
    folder: str | None = None
    version: str | None = None
    last_at: str | None = None
    settled_line: int = 0  # of the last `result`


class Tree(Struct):
    nodes: dict[str, Node] = field(default_factory=dict)
    responses: dict[int, Response] = field(default_factory=dict)
    keys_by_message_id: dict[str, int] = field(default_factory=dict)
    # The last line of each thread, for lines whose parent is missing. "" is the main thread.
    tips: dict[str, Node] = field(default_factory=dict)
    threads_with_loaded_tools: set[str] = field(default_factory=set)
    is_partial: bool = False
    requests: RequestLog = field(default_factory=RequestLog)
    side_call: Call | None = None  # sent, and not yet answered
    is_fork: bool = False
    run: Run = field(default_factory=Run)
    # Those that began with a line whose parent is in another file.
    continued_threads: set[str] = field(default_factory=set)
    # Four bytes for each message id that a checkpoint left out. A line may restate any of them.
    earlier_ids: bytes = b""

    def may_have_left_out(self, message_id: str) -> bool:
        return bool(self.earlier_ids) and _short_hash(message_id) in self.earlier_ids

    def recent(self) -> "Tree":
        nodes = dict(reversed(list(islice(reversed(self.nodes.items()), _CHECKPOINT_LINES))))
        keys = {node.response for node in (*nodes.values(), *self.tips.values())}
        responses = {key: self.responses[key] for key in keys if key is not None}
        by_id = {
            response.call.request_id or "": key
            for key, response in sorted(responses.items(), key=lambda item: item[1].call.line)
        }
        left_out = (name for name in self.keys_by_message_id if name not in by_id)
        return Tree(
            nodes,
            responses,
            by_id,
            self.tips,
            self.threads_with_loaded_tools,
            self.is_partial or len(nodes) < len(self.nodes),
            self.requests,
            self.side_call,
            self.is_fork,
            self.run,
            self.continued_threads,
            self.earlier_ids + b"".join(map(_short_hash, left_out)),
        )


def _short_hash(message_id: str) -> bytes:
    """A false match costs only a read from the file's start."""
    return xxh32_digest(message_id.encode("utf-8", "replace"))
