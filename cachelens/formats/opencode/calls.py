"""Turns OpenCode's messages into calls.

Token semantics: `input` leaves out the cache, and `output` leaves out `reasoning`. `_counts` has
the versions that differ.
"""

import re
from collections.abc import Iterator

from cachelens.core.additions import ATTACHMENTS, PERSON
from cachelens.core.names import version_numbers
from cachelens.core.records import Call, Finding, digest
from cachelens.core.run_totals import Counts
from cachelens.core.timestamps import epoch_seconds, seconds_between
from cachelens.formats.findings import CLEARED, SUMMARIZED
from cachelens.formats.opencode.records import Info, Part, Tokens, ToolState
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread

SOURCE = "opencode"
_LAUNCHED = re.compile(rb'"sessionId":\s*"([\w-]+)"')
_OWN_PROMPT = "the call that writes a summary has a system prompt of its own"
_SUMMARIZING = Finding("system_changed", "likely", _OWN_PROMPT, _OWN_PROMPT)


class Session:
    """Turns the messages of one session into calls."""

    def __init__(self, info: Info) -> None:
        self.info, self.thread = info, Thread()
        self._version = version_numbers(info.version)
        self._created_at = epoch_seconds(info.time.created)
        self._pruned_at: set[float] = set()
        self._compaction_seconds: float | None = None

    def calls(self, message: Info, parts: list[Part], request_id: str | None) -> Iterator[Call]:
        """Old versions keep several steps in a message, and only the last one's tokens on it."""
        if message.role != "assistant":
            for part in parts:
                self.thread.added.add(ATTACHMENTS if part.synthetic else PERSON, len(part.text))
            return
        started_at, begin = epoch_seconds(message.time.created), 0
        ends = [n for n, part in enumerate(parts) if part.tokens and part.tokens.prompt_tokens]
        steps = [(parts[end], end) for end in ends] if ends[1:] else [(message, len(parts))]
        for number, (step, end) in enumerate(steps, 1):
            call = None
            if step.tokens and step.tokens.prompt_tokens:
                call = self._call(message, step.tokens, started_at)
                call.logged_cost_usd, is_last = step.cost, number == len(steps)
                call.request_id = request_id if is_last else f"{request_id}.{number}"
                self._link(call, message)
            for part in parts[begin:end]:
                if part.state:
                    self._add_result(part.tool, part.state, call)
                    started_at = epoch_seconds(part.state.time.end) or started_at
            begin = end
            if call:
                yield call

    def _call(self, message: Info, tokens: Tokens, started_at: float | None) -> Call:
        session, counts = self.info, _counts(tokens, message.provider_id or "", self._version)
        logged = tokens.input, tokens.cache.read, tokens.cache.write, tokens.output
        return Call(
            # A fork copies messages under new ids.
            key=digest(SOURCE, message.time.created or message.id, message.model_id, logged),
            source=SOURCE,
            vantage="client",
            kind="call",
            is_copy=bool(started_at and self._created_at and started_at < self._created_at),
            session_id=session.parent_id or session.id,
            agent_id=session.id if session.parent_id else None,
            thread=session.id,
            started_at=started_at,
            model=message.model_id,
            provider=message.provider_id,
            input_tokens=counts.input_tokens,
            cache_read_tokens=counts.cache_read_tokens,
            cache_write_tokens=counts.cache_write_tokens,
            output_tokens=counts.output_tokens,
            thinking_tokens=tokens.reasoning or None,
            settings={"variant": (message.variant or "default")[:80]},
            project=project_name(session.directory or (message.path and message.path.cwd)),
            client_version=session.version,
        )

    def _link(self, call: Call, message: Info) -> None:
        thread = self.thread
        if message.is_summary:
            call.kind, call.previous_key = "compaction", thread.last_key
            call.findings, call.settings = [_SUMMARIZING], None
            thread.note(SUMMARIZED)
            ended_at = epoch_seconds(message.time.completed)
            self._compaction_seconds = seconds_between(call.started_at, ended_at)
            return
        if pruned := {each for each in self._pruned_at if each <= (call.started_at or 0)}:
            thread.note(CLEARED)
            self._pruned_at -= pruned
        thread.enter_mode(message.mode, "agent")
        call.compaction_seconds, self._compaction_seconds = self._compaction_seconds, None
        thread.extend(call)

    def _add_result(self, tool: str, state: ToolState, call: Call | None) -> None:
        self.thread.added.add_result(tool, len(state.output) + len(state.error))
        if pruned_at := epoch_seconds(state.time.compacted):
            self._pruned_at.add(pruned_at // 1)  # one pass stamps each result anew
        if call and tool == "task" and (launched := _LAUNCHED.search(state.metadata)):
            call.launched_agents = [*(call.launched_agents or ()), launched[1].decode()]


def _counts(tokens: Tokens, provider: str, version: tuple[int, ...]) -> Counts:
    """A session may outlive its `version`, so the counts must bear that out."""
    uncached, read, written = tokens.input, tokens.cache.read, tokens.cache.write
    if written or "anthropic" in provider or "bedrock" in provider:
        holds_cache = version in ((1, 3, 4), (1, 3, 5))
    else:
        holds_cache = (0, 1) < version <= (1, 0, 61) and tokens.total is None
    if holds_cache and uncached >= read + written:
        uncached -= read + written
    whole_output = tokens.output + tokens.reasoning
    output = (tokens.total or 0) - tokens.prompt_tokens
    if output not in (tokens.output, whole_output):
        could_hold = tokens.reasoning <= tokens.output and "google" not in provider
        output = tokens.output if could_hold and version < (1, 3, 16) else whole_output
    return Counts(uncached, read, written, output)
