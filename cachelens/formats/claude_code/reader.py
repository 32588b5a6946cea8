"""Follows a transcript's parent links and gathers its lines into responses."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from cachelens.core.lifetimes import TTL_SECONDS
from cachelens.core.records import Call, Finding, Vantage, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import NeedsFullRead, Reader
from cachelens.formats.claude_code import contents, signals
from cachelens.formats.claude_code.bookkeeping import Bookkeeping, session_totals
from cachelens.formats.claude_code.calls import (
    SOURCE,
    add_blocks,
    call_of_thread,
    link,
    open_thread,
    with_thinking,
)
from cachelens.formats.claude_code.headless import Result
from cachelens.formats.claude_code.lines import NO_PARENT_FIELD, Attachment, Line
from cachelens.formats.claude_code.lockouts import lockouts
from cachelens.formats.claude_code.runs import end_run, follow_run
from cachelens.formats.claude_code.side_calls import answered_calls, sent_call
from cachelens.formats.claude_code.tree import Node, Response, Tree
from cachelens.formats.findings import RESUMED, SUMMARIZED
from cachelens.formats.wire.anthropic import (
    ContentBlock,
    Message,
    Usage,
    bill,
    findings_of,
    provider_of,
)

_IMAGE_CHARS = 6000  # an image costs about 1,500 tokens, whatever the size of its base64
_LIST_START = ord("[")
_NULL_CHARS = len("null")


class TranscriptReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._tree = msgspec.msgpack.decode(checkpoint, type=Tree) if checkpoint else Tree()
        self._is_resumed = checkpoint is not None

    def add(self, line: Line | Bookkeeping | Result, number: int, /) -> None:
        if type(line) is Bookkeeping:
            self._add_bookkeeping(line, number)
            return
        if type(line) is Result:
            if self._is_resumed:
                raise NeedsFullRead
            self.calls += end_run(self._tree, line, number)
            return
        tree, kind, uuid = self._tree, line.type, line.uuid
        if uuid is None and kind != "assistant":
            return
        thread = line.agent_id or line.stream_agent_id or ("inline" if line.is_sidechain else "")
        vantage: Vantage = "client"
        if line.session_id is None and line.stream_session_id:
            vantage = "echo"
            follow_run(tree, line)
        node = tree.nodes.get(line.parent_uuid or "")
        if node is None:
            node = self._find_parent(line, thread)
        if kind == "assistant":
            node = self._add_assistant(line, number, node, vantage)
        elif kind == "user":
            node = self._add_user(line, node, thread)
        elif kind == "system":
            node = self._add_system(line, node)
        elif (progress := line.data) is not None:
            if progress.hook_name == signals.RESUME_HOOK:
                node = _noting(node, RESUMED)
            elif type(progress.message) is Line:
                self._add_echo(line, progress.message, progress.agent_id, number)
        elif (attachment := line.attachment) is not None:
            if attachment.hook_name == signals.RESUME_HOOK:
                node = _noting(node, RESUMED)
            elif attachment.type == "model_call":
                self._add_side_call(line, attachment, number)
            node = _adding(node, contents.attached(attachment))
        tree.tips[thread] = node
        if uuid:
            tree.nodes[uuid] = node

    def take_rest(self) -> list[Call]:
        rows = []
        for response in self._tree.responses.values():
            rows.append(with_thinking(response))
            rows += response.passes
        return self.take_settled() + [row for row in rows if row.output_tokens or row.prompt_tokens]

    def checkpoint(self) -> tuple[bytes, list[int]]:
        recent = self._tree.recent()
        open_lines = [response.call.line for response in recent.responses.values()]
        return msgspec.msgpack.encode(recent), open_lines

    def _add_bookkeeping(self, record: Bookkeeping, number: int) -> None:
        tree = self._tree
        if record.type != "cost-state":
            tree.requests.add(record, self.pieces)
            return
        if "" in tree.tips:  # it is written when the client exits
            tree.tips[""].findings += (RESUMED,)
        if not tree.is_fork:  # a fork inherits its parent's totals
            self.calls += session_totals(record, SOURCE, number)

    def _add_side_call(self, line: Line, attachment: Attachment, number: int) -> None:
        tree, came = self._tree, attachment.came
        if attachment.sent:
            tree.side_call = sent_call(line, attachment, SOURCE)
        if came and came.usage:
            call = tree.side_call or sent_call(line, attachment, SOURCE)
            call.line, tree.side_call = number, None
            self.calls += answered_calls(call, line, came.request_id, came.usage)

    def _find_parent(self, line: Line, thread: str) -> Node:
        tree = self._tree
        wanted = line.parent_uuid or line.logical_parent_uuid
        if wanted in tree.nodes:
            return tree.nodes[wanted or ""]
        if wanted and tree.is_partial:
            raise NeedsFullRead
        is_root = not wanted and line.parent_uuid != NO_PARENT_FIELD
        if thread in tree.tips and (not is_root or line.subtype == "compact_boundary"):
            return tree.tips[thread]
        if wanted:
            tree.continued_threads.add(thread)
        return Node(run=line.uuid[:8] if thread == "inline" and line.uuid else None)

    def _add_echo(self, host: Line, echo: Line, agent_id: str | None, number: int) -> None:
        """For many subagents the copy inside a progress line is the only record."""
        thread = f"echo/{agent_id}"
        node = self._tree.tips.get(thread) or Node()
        echo.agent_id = agent_id or "echo"
        echo.session_id, echo.version = host.session_id, host.version
        echo.cwd, echo.git_branch = host.cwd, host.git_branch
        if echo.type == "assistant":
            node = self._add_assistant(echo, number, node, "echo")
        elif echo.type == "user":
            node = self._add_user(echo, node, thread)
        self._tree.tips[thread] = node

    def _add_system(self, line: Line, node: Node) -> Node:
        node = _noting(node, signals.from_system_line(line))
        if line.subtype == "bridge_status" and node.response:
            # It often lies beside the path that the next request takes.
            self._tree.responses[node.response].later_findings += (signals.REMOTE_CONTROL,)
        if line.subtype == "compact_boundary":
            return replace(
                node,
                compaction_seconds=signals.compaction_seconds(line, node.sent_at),
                auto_compacted_tokens=signals.auto_compacted_tokens(line),
            )
        if line.subtype == "api_error":  # the request that was billed is the retry
            return replace(node, sent_at=line.timestamp)
        return node

    def _add_user(self, line: Line, node: Node, thread: str) -> Node:
        content = line.message.content if line.message is not None else None
        chars, is_prompt, command = 0, False, None
        if type(content) is list:
            is_prompt = len(content) > 0 and content[0].type != "tool_result"
            for block in content:
                if block.type == "tool_result":
                    self._add_result(line, node, block, thread)
                else:
                    chars += _IMAGE_CHARS if block.type == "image" else len(block.text)
        elif isinstance(content, str):
            chars, is_prompt, command = len(content), True, signals.from_command(content)
        thinking = node.thinking
        if line.thinking_metadata or (is_prompt and not node.is_prompted):
            thinking = signals.thinking_level(line)
        node = replace(node, thinking=thinking, sent_at=line.timestamp)
        if chars:
            node.is_prompted = True
            node = _adding(node, [(contents.sender(line), chars)])
        if command is not None:
            node = _noting(node, command)
        return _noting(node, SUMMARIZED) if line.is_compact_summary else node

    def _add_result(self, line: Line, node: Node, result: ContentBlock, thread: str) -> None:
        tree = self._tree
        response = tree.responses.get(node.response or 0)
        if response is None:
            return
        chars = len(result.content)
        if chars and memoryview(result.content)[0] == _LIST_START:
            head = bytes(memoryview(result.content)[:48])
            if b'"image"' in head or b'"base64"' in head:
                chars = _IMAGE_CHARS
            # Only a thread's first load changes its tool list.
            elif b'"tool_reference"' in head and thread not in tree.threads_with_loaded_tools:
                tree.threads_with_loaded_tools.add(thread)
                response.later_findings += (signals.TOOL_LOADED,)
        name = response.tool_names.get(result.tool_use_id or "", "unknown tool")
        response.results.add_result(name, chars)
        # The subagents that a workflow starts are not noted, so no warning tells of their absence.
        if name in contents.AGENT_TOOLS and (agent_id := contents.launched_agent(line)):
            call = response.call
            call.launched_agents = call.launched_agents or []
            call.launched_agents.append(agent_id)

    def _add_assistant(self, line: Line, number: int, node: Node, vantage: Vantage) -> Node:
        message = line.message
        if message is None or (usage := message.usage) is None:
            return node
        if message.model == "<synthetic>":  # written by the client; on a resume, unless an error
            self.calls += lockouts(line, number)
            return node if line.is_api_error_message else _noting(node, RESUMED)
        counts = (
            usage.input_tokens or 0,
            usage.cache_read_input_tokens or 0,
            usage.cache_creation_input_tokens or 0,
        )
        response = self._earlier_lines(line, message, counts, node)
        if response is None:
            response = self._start_response(line, message, number, node, vantage)
        else:
            self.repeats += 1
        # Early lines of a streamed response hold partial counts.
        output_tokens = usage.output_tokens or 0
        if (
            output_tokens > response.output_tokens
            or (output_tokens == response.output_tokens and usage.speed == "fast")
            or (counts != response.prompt_counts and sum(counts) > sum(response.prompt_counts))
            or (usage.iterations and len(usage.iterations) > len(response.passes) + 1)
        ):
            self._take_usage(response, message, usage, counts)
        if type(message.content) is list:
            add_blocks(response, message.content)
        return response.node

    def _take_usage(
        self, response: Response, message: Message, usage: Usage, counts: tuple[int, int, int]
    ) -> None:
        call = response.call
        response.prompt_counts, response.output_tokens = counts, usage.output_tokens or 0
        response.passes, response.last_key = bill(call, message, usage)
        if call.vantage == "echo" and call.session_id == self._tree.run.session_id:
            call.has_output_stub = message.stop_reason is None
        if message.diagnostics or message.context_management or usage.cache_deleted_input_tokens:
            known = call.findings or []
            new = [found for found in findings_of(message) if found not in known]
            call.findings = known + new or None

    def _earlier_lines(
        self, line: Line, message: Message, counts: tuple[int, int, int], node: Node
    ) -> Response | None:
        """The response that this line belongs to. Some relays give every response the same id."""
        key = self._tree.keys_by_message_id.get(message.id or line.request_id or "")
        if key is None:
            return None
        response = self._tree.responses[key]
        if line.request_id and response.provider_request_id:
            return response if line.request_id == response.provider_request_id else None
        follows_directly = node.response == key and node.sent_at is None
        is_same_prompt = counts == response.prompt_counts or not any(response.prompt_counts)
        return response if follows_directly or is_same_prompt else None

    def _start_response(
        self, line: Line, message: Message, number: int, node: Node, vantage: Vantage
    ) -> Response:
        tree = self._tree
        request_id = message.id or line.request_id or ""
        if tree.may_have_left_out(request_id):
            raise NeedsFullRead
        is_unique = (
            line.request_id and "_" in request_id and request_id not in tree.keys_by_message_id
        )
        # Copies of a line keep its uuid, so that identifies a response whose id cannot be trusted.
        key = (
            digest(request_id)
            if is_unique
            else digest(request_id, line.request_id or line.uuid or (line.timestamp, number))
        )
        session_id = line.request_session_id or line.session_id or line.stream_session_id
        agent_id = line.agent_id or line.stream_agent_id or node.run
        answered_at = epoch_seconds(line.timestamp)
        call = replace(
            call_of_thread(vantage, session_id, agent_id, line.cwd, line.git_branch, line.version),
            key=key,
            alias_key=digest(line.request_id) if line.request_id else None,
            line=number,
            request_id=request_id or None,
            started_at=(node.sent_at and epoch_seconds(node.sent_at)) or answered_at,
            answered_at=answered_at,
            model=message.model,
            provider=provider_of(request_id),
            starts_turn=node.is_prompted,
            compaction_seconds=node.compaction_seconds,
            auto_compacted_tokens=node.auto_compacted_tokens,
        )
        if line.request_session_id or len(line.forked_from) > _NULL_CHARS:
            call.is_copy = tree.is_fork = True
        if requested := line.prompt_cache_requested:
            call.caching, call.ttl_seconds = requested != "off", TTL_SECONDS.get(requested)
        if line.effort and not line.per_turn_effort:  # sent per message, it is harmless
            call.settings = {"effort": str(line.effort)}
        if sent := tree.requests.recent.get(line.request_ref or ""):
            call.started_at = sent.started_at or call.started_at
            call.fingerprints = [sent.fingerprint]
        if node.findings:
            call.findings = list(node.findings)
        if (previous := tree.responses.get(node.response or 0)) is not None:
            link(call, previous, node)
        elif (line.agent_id or "") in tree.continued_threads and not node.run:
            call.continues_thread = call.continues_thread or call.thread
        else:
            open_thread(call, node, sent.tool_chars if sent else {})
        response = Response(call, Node(key, node.run, node.thinking), key, line.request_id)
        tree.responses[key] = response
        tree.keys_by_message_id[request_id] = key
        return response


def _adding(node: Node, additions: Iterable[tuple[str, int]]) -> Node:
    added = None
    for source, chars in additions:
        added = added or dict(node.added_chars or {})
        added[source] = added.get(source, 0) + chars
    return replace(node, added_chars=added) if added else node


def _noting(node: Node, finding: Finding | None) -> Node:
    if finding is None or any(known.cause == finding.cause for known in node.findings):
        return node
    return replace(node, findings=(*node.findings, finding))
