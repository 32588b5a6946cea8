"""Turns OpenCode's messages into calls.

Token semantics: `input` leaves out the cache, and `output` leaves out `reasoning`. `_counts` has
the versions that differ.
"""

import re
from collections.abc import Iterator

from cachelens.core.additions import ATTACHMENTS, PERSON
from cachelens.core.names import version_numbers
from cachelens.core.records import Call, digest
from cachelens.core.timestamps import epoch_seconds, seconds_between
from cachelens.formats.findings import CLEARED, SUMMARIZING
from cachelens.formats.opencode import kilo
from cachelens.formats.opencode.records import Info, Part, Tokens, ToolState
from cachelens.formats.place import Place
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread

SOURCE = "opencode"
_LAUNCHED = re.compile(rb'"session(?:Id|ID)":\s*"([\w-]+)"')


class Session:
    """Turns the messages of one session into calls."""

    def __init__(self, info: Info, place: Place) -> None:
        self.info, self.thread = info, Thread()
        self._source, self._version = SOURCE, version_numbers(info.version)
        if kilo.is_kilos(self._version, place):
            self._source, self._version = kilo.SOURCE, kilo.counting_version(self._version)
        self._created_at = epoch_seconds(info.time.created)
        self._model: str | None = None
        self._pruned_at: set[float] = set()
        self._compaction_seconds: float | None = None

    def calls(self, message: Info, parts: list[Part], request_id: str | None) -> Iterator[Call]:
        """Old versions keep several steps in a message, and only the last one's tokens on it."""
        if message.role != "assistant":
            for part in parts:
                self.thread.added.add(ATTACHMENTS if part.synthetic else PERSON, len(part.text))
            return
        started_at, begin = epoch_seconds(message.time.created), 0
        ends = [n for n, part in enumerate(parts) if part.tokens and part.tokens.is_billed]
        steps = [(parts[end], end) for end in ends] if ends[1:] else [(message, len(parts))]
        for number, (step, end) in enumerate(steps, 1):
            call = None
            if step.tokens and step.tokens.is_billed:
                call = self._call(message, step.tokens, started_at)
                # Kilo adds a subagent's cost to the message that started it, but not to the step.
                call.logged_cost_usd = (parts[ends[number - 1]] if ends else step).cost
                is_last = number == len(steps)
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
        # Its exports name no version, and builds between releases are all 0.0.0.
        is_new = message.is_of_version_2 and self._version < (0, 1)
        session, version = self.info, (2,) if is_new else self._version
        uncached, output = _counts(tokens, message.provider_id or "", version)
        logged = tokens.input, tokens.cache.read, tokens.cache.write, tokens.output
        return Call(
            # A fork copies messages under new ids. Kilo's calls have the same keys as OpenCode's,
            # because a ledger may hold them under that name.
            key=digest(SOURCE, message.time.created or message.id, message.model_id, logged),
            source=self._source,
            vantage="client",
            kind="call",
            is_copy=bool(started_at and self._created_at and started_at < self._created_at),
            session_id=session.parent_id or session.id,
            agent_id=session.id if session.parent_id else None,
            thread=session.id,
            started_at=started_at,
            model=message.model_id,
            provider=message.provider_id,
            input_tokens=uncached,
            lacks_input_count=tokens.input is None,
            cache_read_tokens=tokens.cache.read,
            cache_write_tokens=tokens.cache.write,
            output_tokens=output,
            thinking_tokens=tokens.reasoning or None,
            settings={"variant": (message.variant or "default")[:80]},
            project=project_name(session.folder or message.folder),
            client_version=session.version,
        )

    def _link(self, call: Call, message: Info) -> None:
        thread = self.thread
        if message.compaction_status:
            call.model = call.model or self._model
            call.settings = None
            if message.compaction_status == "completed":
                thread.compact(call)
            else:
                call.kind = "summary"  # of several attempts
            return
        self._model = call.model
        if message.is_summary:
            thread.compact(call)
            call.findings, call.settings = [SUMMARIZING], None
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
        if call and tool in ("task", "subagent") and (launched := _LAUNCHED.search(state.metadata)):
            call.launched_agents = [*(call.launched_agents or ()), launched[1].decode()]


def _counts(tokens: Tokens, provider: str, version: tuple[int, ...]) -> tuple[int, int | None]:
    """Uncached input, and output. A session may outlive its `version`, so counts must agree."""
    uncached, reasoning = tokens.input or 0, tokens.reasoning or 0
    cached = tokens.prompt_tokens - uncached
    if tokens.cache.write or "anthropic" in provider or "bedrock" in provider:
        holds_cache = version in ((1, 3, 4), (1, 3, 5))
    else:
        holds_cache = (0, 1) < version <= (1, 0, 61) and tokens.total is None
    if holds_cache and uncached >= cached:
        uncached -= cached
    stated = (tokens.total or 0) - tokens.prompt_tokens
    if tokens.output is None:
        return uncached, stated if stated > 0 else None
    whole_output = max(0, tokens.output + reasoning)
    if (
        tokens.total
        and tokens.input is not None
        and (stated == tokens.output >= 0 or stated >= whole_output)
    ):
        return uncached, stated
    could_hold = reasoning <= tokens.output and "google" not in provider
    return uncached, tokens.output if could_hold and version < (1, 3, 16) else whole_output
