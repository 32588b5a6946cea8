"""Turns the entries of a task into calls.

Token semantics (Cline 2.18, Roo Code of March 2026): no field says whether `tokensIn` includes
the cache. `Task._holds_cache` has the rule.
"""

from bisect import bisect_right
from collections import defaultdict
from datetime import UTC, datetime

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from cachelens.core.additions import PERSON
from cachelens.core.records import Call, Finding, digest
from cachelens.core.roots import CUT_ROOT
from cachelens.core.run_totals import Counts, RunTotal, summed
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.cline.entries import (
    REMOVED,
    REQUEST,
    Counted,
    Event,
    ModelInfo,
    charged_by_cline,
    model_in,
)
from cachelens.formats.findings import RESUMED, REWOUND, SUMMARIZED
from cachelens.formats.place import Place
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread

CLINE, ROO = "cline", "roo-code"
_ROO_INCLUDES_CACHE_FROM_MS = datetime(2025, 10, 31, tzinfo=UTC).timestamp() * 1000
# Cline passes on what each provider's handler reports.
_CLINE_INCLUDES_CACHE = {
    *("openai", "litellm", "xai", "qwen", "doubao", "fireworks", "lmstudio", "hicap")
}
_CUT = Finding("history_cut", "likely", "the client dropped old messages", CUT_ROOT)


class _ModelUse(Struct):
    ts: float = 0
    model_id: str | None = None
    model_provider_id: str | None = None


class _Metadata(Struct):
    model_usage: list[_ModelUse] = field(default_factory=list)


class _Sent(Struct):
    role: str = ""
    ts: float = 0
    content: Raw = Raw()


class _HistoryItem(Struct, rename="camel"):
    parent_task_id: str | None = None
    workspace: str | None = None


class Task:
    """Needs all of a task's entries: a later one may show how to read the first."""

    def __init__(self, events: list[Event], place: Place) -> None:
        self._events = events
        self._requests = [each for each in events if each.entry.say == REQUEST]
        is_cline = "claude-dev" in str(place.path) or any(
            each.entry.model_info or each.entry.conversation_history_index is not None
            for each in events
        )
        self._source = CLINE if is_cline and "roo-cline" not in str(place.path) else ROO
        is_in_folder = place.path.name.startswith("ui_messages.")
        self._id = (is_in_folder and place.folder_name()) or f"{events[0].entry.ts:.0f}"
        item = place.json_of("history_item.json", _HistoryItem) or _HistoryItem()
        self._is_subtask = bool(item.parent_task_id)
        folders = (item.workspace, *(each.folder for each in events))
        self._project = project_name(next(filter(None, folders), None))
        if not all(each.entry.model_info or each.model for each in self._requests):
            self._find_models(place)
        self._excluding = {
            self._handler(each)
            for each in self._requests
            if each.counted and each.counted.tokens_in < each.counted.cached_tokens
        }

    def _find_models(self, place: Place) -> None:
        """Cline notes a model before a request. Roo names it in the message that it then sends."""
        uses = (place.json_of("task_metadata.json", _Metadata) or _Metadata()).model_usage
        sent = [] if uses else place.json_of("api_conversation_history.json", list[_Sent]) or []
        sent = [each for each in sent if each.role == "user"]
        tags = ((each.ts, model_in(bytes(each.content).decode(errors="replace"))) for each in sent)
        found = uses or [_ModelUse(ts, model) for ts, model in tags if model]
        ends = [*(each.entry.ts - 1 for each in self._requests[1:]), float("inf")]
        for request, end in zip(self._requests, ends, strict=False):
            if found and not request.entry.model_info:
                place_in = bisect_right(found, request.entry.ts if uses else end, key=_time)
                use = found[max(0, place_in - 1)]
                request.entry.model_info = ModelInfo(use.model_id, use.model_provider_id)
            if not request.chars and (number := bisect_right(sent, end, key=_time)):
                is_own = sent[number - 1].ts >= request.entry.ts
                request.chars = len(sent[number - 1].content) * is_own

    def _handler(self, request: Event) -> tuple[object, ...]:
        """Equal for requests that are counted alike."""
        entry, protocol = request.entry, request.counted and request.counted.api_protocol
        is_late = self._source == ROO and entry.ts >= _ROO_INCLUDES_CACHE_FROM_MS
        return entry.model_info and entry.model_info.provider_id, protocol, is_late

    def _holds_cache(self, request: Event) -> bool:
        """Whether `tokensIn` has the cache in it.

        It does for Cline on OpenAI-compatible providers, and for Roo on OpenAI's protocol or from
        31 October 2025. People upgrade late, so one count below its cached tokens overrules that.
        """
        provider, protocol, is_late = handler = self._handler(request)
        if handler in self._excluding:
            return False
        if self._source == CLINE:
            return provider in _CLINE_INCLUDES_CACHE
        return bool(is_late or protocol == "openai")

    def calls(self) -> list[Call]:
        calls: list[Call] = []
        sums: list[Call] = []
        thread, tool, cut = Thread(), "unknown tool", None
        latest = self._requests[0] if self._requests else self._events[0]
        for event in self._events:
            entry, counted = event.entry, event.counted
            if entry.say == REQUEST:
                latest = event
                thread.enter_mode(entry.model_info.mode if entry.model_info else None, "mode")
                if PERSON in thread.added.chars or not calls:
                    thread.added.add(PERSON, event.chars)
                else:
                    thread.added.add_result(tool, event.chars)
            if counted and counted.tokens_in + counted.cached_tokens:
                call = self._call(event, counted, latest)
                if entry.say == REQUEST:
                    thread.extend(call)
                (calls if entry.say == REQUEST else sums).append(call)
            is_cut = entry.conversation_history_deleted_range not in (None, cut)
            cut, tool = entry.conversation_history_deleted_range or cut, event.tool or tool
            if entry.context_condense or event.tool in ("summarizeTask", "condense"):
                _note_shortening(SUMMARIZED, calls, thread)
            elif is_cut or entry.say == "sliding_window_truncation":
                _note_shortening(_CUT, calls, thread)
            elif entry.say in REMOVED:
                thread.note(REWOUND)
            elif entry.say == "user_feedback":
                thread.added.add(PERSON, 0)
            elif entry.ask in ("resume_task", "resume_completed_task"):
                thread.note(RESUMED)
        return [*calls, *_totals(calls, sums), *self._condensings(calls)]

    def _call(self, event: Event, counted: Counted, request: Event) -> Call:
        info = request.entry.model_info or ModelInfo()
        holds_cache = self._holds_cache(request) and counted.tokens_in >= counted.cached_tokens
        return Call(
            # A fork of Roo copies its tasks, and the time of an entry is its id in the client.
            key=digest(CLINE, self._id, event.entry.ts),
            line=event.line,
            source=self._source,
            vantage="app" if info.provider_id == "claude-code" else "client",  # which logs it too
            kind="call",
            session_id=self._id,  # of a subtask too, since `_totals` are settled by session
            agent_id=self._id if self._is_subtask else None,
            thread=self._id,
            started_at=epoch_seconds(event.entry.ts),
            model=request.model or info.model_id,
            provider=info.provider_id,
            input_tokens=counted.tokens_in - counted.cached_tokens * holds_cache,
            cache_read_tokens=counted.cache_reads or 0,
            cache_write_tokens=counted.cache_writes
            or (None if counted.api_protocol == "openai" else 0),
            output_tokens=counted.tokens_out,
            charged_usd=charged_by_cline(info.provider_id, counted.cost),
            logged_cost_usd=counted.cost,
            project=self._project,
        )

    def _condensings(self, calls: list[Call]) -> list[Call]:
        """Roo logs the cost of a summary, and no counts."""
        found = []
        for event in self._events if calls else ():
            if (condensed := event.entry.context_condense) and condensed.cost:
                call = self._call(event, Counted(cost=condensed.cost), event)
                call.kind, call.lacks_cache_counts, call.model = "summary", True, calls[0].model
                call.cache_read_tokens = call.cache_write_tokens = call.output_tokens = None
                found.append(call)
        return found


def _note_shortening(finding: Finding, calls: list[Call], thread: Thread) -> None:
    """When a request triggers it, it is logged after that request."""
    if calls[1:] and calls[-1].prompt_tokens < calls[-2].prompt_tokens and not calls[-1].findings:
        calls[-1].findings = [finding]
    else:
        thread.note(finding)


def _totals(calls: list[Call], sums: list[Call]) -> list[Call]:
    """The ledger may hold removed requests from an earlier read, and bills only what is above."""
    by_model: dict[str | None, list[Call]] = defaultdict(list)
    for each in sums:
        by_model[each.model].append(each)
    rows = []
    for model, own in by_model.items():
        logged = summed(Counts.of(each) for each in calls if each.model == model)
        unlogged = summed(map(Counts.of, own))
        total = RunTotal(digest(CLINE, own[0].thread), summed([logged, unlogged]), logged)
        rows.append(
            replace(
                own[-1],
                key=digest(total.run, model),
                vantage="echo",
                kind="run_total",
                thread=f"{own[0].thread}/unlogged",
                input_tokens=0,
                logged_cost_usd=None,
                labels={"total": msgspec.json.encode(total).decode()},
            )
        )
    return rows


def _time(each: _ModelUse | _Sent) -> float:
    return each.ts
