"""An explorer as the JSON that reports/scripts/data.js reads, within a size."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import compress
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from cachelens.clients import client_name
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.render.completion import Completion
from cachelens.render.labels import short_id, short_path
from cachelens.reports.explanation import CallDetails, Explanation
from cachelens.reports.explanation.wording import SECTIONS, also_fits
from cachelens.reports.explorer import KINDS, MAX_GROUPS, Details, Explorer, Miss, Session, Sums
from cachelens.reports.explorer.columns import Row, by_column, shown
from cachelens.sections.actions import SessionSavings
from cachelens.sections.actions.wording import replayed
from cachelens.sections.context import ContextPart
from cachelens.sections.context.wording import part_name, taken_together
from cachelens.sections.endpoints import EndpointFinding
from cachelens.sections.endpoints import wording as endpoint_words
from cachelens.sections.sessions.wording import pull_requests
from cachelens.sections.timeline import EVENTS, Bar

MAX_PAGE_BYTES = 4_900_000
_MICROS = 1_000_000  # amounts are whole numbers, so that the script's sums are exact
_SHOWN_PARTS = 6
_DATA_TAG = '<script id="data" type="application/json">'


def filled(page: str, explorer: Explorer, complete: Completion) -> str:
    """The page with its data. If all does not fit, each list keeps its first part."""
    room_bytes, share = MAX_PAGE_BYTES - len(page.encode()), 1.0
    while True:
        text = msgspec.json.encode(_Packer(explorer, complete, share).data()).replace(
            b"<", b"\\u003c"
        )
        if len(text) <= room_bytes or not share:
            return page.replace(_DATA_TAG, _DATA_TAG + text.decode(), 1)
        share *= 0.95 * room_bytes / len(text) if share > 0.001 and room_bytes > 0 else 0


def _name(kind: str, name: str | None) -> str | None:
    return client_name(name) if name and kind == "source" else name


class _Packer:
    def __init__(self, explorer: Explorer, complete: Completion, share: float) -> None:
        def first(items: Sequence[Any]) -> Sequence[Any]:
            return items[: round(len(items) * share)]

        self._explorer, self._zone = explorer, ZoneInfo(explorer.timezone)
        self._complete = cache(complete.__call__)
        self._arguments = complete.arguments
        self._actions = {each.title: each for each in explorer.actions}
        self._groups = {kind: first(groups) for kind, groups in explorer.groups.items()}
        self._sessions: Sequence[Session] = first(explorer.sessions)
        self._session_places = _places(self._sessions, lambda each: each.session_id)
        self._slices = [each for each in explorer.slices if each.names[0] in self._session_places]
        self._slices += first([each for each in explorer.slices if each.names[0] is None])
        self._slice_places = _places(self._slices, lambda each: each.names)
        self._misses: Sequence[Miss] = first(
            [each for each in explorer.misses if each.names in self._slice_places]
        )
        self._miss_places = _places(self._misses, lambda each: each.key)
        self._endpoints: Sequence[EndpointFinding] = first(explorer.endpoints)
        self._detailed = first([each for each in self._sessions if each.details])
        self._calls: dict[tuple[str, str, int], tuple[int, CallDetails]] = {}

    def data(self) -> Row:
        explorer, totals = self._explorer, self._explorer.totals
        return {
            "unit": _MICROS if totals.is_priced else None,
            "timezone": explorer.timezone,
            "arguments": shown(self._arguments),
            "period": [explorer.period.since, explorer.period.until],
            "totals": {
                "sessions": totals.sessions,
                "misses": totals.misses,
                "independent": totals.independent_requests,
            },
            "causes": {
                name: {"title": c.title, "explanation": c.explanation, "isExpected": c.is_expected}
                for name, c in CAUSES.items()
            },
            "fixes": {cause: self._complete(fix) for cause, fix in explorer.fixes.items()},
            "events": EVENTS,
            "actions": [*map(self._action, explorer.savings)],
            "endpoints": [*map(self._endpoint, self._endpoints)],
            "cutKinds": [
                kind
                for kind, groups in explorer.groups.items()
                if len(groups) == MAX_GROUPS or len(groups) > len(self._groups[kind])
            ],
            "groups": by_column(
                {"kind": kind, "name": _name(kind, each.names[0])} | self._sums(each)
                for kind, groups in self._groups.items()
                for each in groups
            ),
            "sessions": by_column(map(self._session, self._sessions)),
            "slices": by_column(map(self._slice, self._slices)),
            "misses": by_column(self._miss(m, m.evidence) for m in self._misses if m.evidence),
            "calls": by_column(self._call(each) for _, each in self._calls.values()),
            "details": [self._details(each, each.details) for each in self._detailed],
        }

    def _amount(self, usd: float | None, equivalents: float | None = None) -> int | None:
        if self._explorer.totals.is_priced:
            return None if usd is None else round(usd * _MICROS)
        return None if equivalents is None else round(equivalents)

    def _clock_seconds(self, seconds: float | None) -> int | None:
        """As the report's time zone shows them, so that the reader's own does not matter."""
        if seconds is None:
            return None
        return int(datetime.fromtimestamp(seconds, self._zone).replace(tzinfo=UTC).timestamp())

    def _sums(self, sums: Sums) -> Row:
        rebilled_usd = sums.rebilled_usd if sums.misses else 0
        return {
            "calls": sums.requests,
            "sums": sums.sums,
            "independent": sums.independent_requests,
            "judged": sums.judged_requests,
            "misses": sums.misses,
            "cost": self._amount(sums.cost_usd, sums.input_equivalents),
            "waste": self._amount(sums.waste_usd, sums.waste_equivalents),
            "rebilled": self._amount(rebilled_usd, sums.rebilled_equivalents),
        }

    def _sentence(self, text: str) -> str:
        return str(shown(self._complete(text)))

    def _action(self, savings: SessionSavings) -> Row:
        action = self._actions[savings.title]
        return {
            "id": shown(action.title),
            "title": self._sentence(action.title),
            "lead": self._sentence(replayed(action)),
            "isInPlan": action.is_in_plan,
            "source": shown(client_name(savings.source)),
            "team": shown(savings.team),
            "cause": None if action.endpoint else savings.cause,  # an endpoint has its own view
        }

    def _endpoint(self, found: EndpointFinding) -> Row:
        return {
            "id": found.endpoint,
            "name": self._sentence(found.name),
            "traffic": shown(f"{endpoint_words.traffic(found)} {endpoint_words.flaws(found)}"),
            "parts": endpoint_words.prompt_parts(found),
            "breakpoint": endpoint_words.breakpoint_place(found),
            "fix": self._sentence(endpoint_words.remedy(found)),
            "code": found.code and [endpoint_words.code_heading(found), found.code],
            "next": self._sentence(endpoint_words.next_step(found)),
            "example": shown(found.example_request_id),
        }

    def _session(self, session: Session) -> Row:
        naming = session.details and session.details.naming
        return {
            "id": session.session_id,
            "shownChars": len(short_id(session.session_id)),
            "title": naming and naming.title,
            "pullRequests": naming and pull_requests(naming.pull_requests),
            "project": session.project,
            "start": self._clock_seconds(session.started_at),
            "end": self._clock_seconds(session.last_call_at),
            "hasOtherDays": int(session.has_other_days),
        }

    def _slice(self, sums: Sums) -> Row:
        session_id, *names = sums.names
        named = {kind: _name(kind, name) for kind, name in zip(KINDS, names, strict=True)}
        return {"session": self._session_places.get(session_id)} | named | self._sums(sums)

    def _miss(self, miss: Miss, evidence: Explanation) -> Row:
        excerpt, parts = evidence.excerpt, evidence.parts
        return {
            "slice": self._slice_places[miss.names],
            "call": self._call_place(evidence.call),
            "previous": self._call_place(evidence.previous),
            "confidence": evidence.confidence,
            "evidence": evidence.evidence,
            "tokens": evidence.rebilled_tokens,
            "rebilled": self._amount(evidence.rebilled_usd, miss.rebilled_equivalents),
            "gap": evidence.gap_seconds and round(evidence.gap_seconds),
            "ttl": evidence.ttl_seconds,
            "fix": self._complete(evidence.fix or ""),
            "rivals": "\n".join(also_fits(evidence)),
            "parts": [
                [p.cause, shown(p.evidence), p.rebilled_tokens, self._amount(p.rebilled_usd)]
                for p in parts
            ]
            if parts[1:]
            else 0,
            "hasText": int(miss.key in self._explorer.with_text),
            "excerpt": [
                SECTIONS[excerpt.section],
                *map(shown, (excerpt.shared, excerpt.before, excerpt.after, excerpt.following)),
            ]
            if excerpt
            else 0,
        }

    def _call_place(self, call: CallDetails | None) -> int | None:
        if call is None:
            return None
        identity = call.request_id, call.file, call.line
        return self._calls.setdefault(identity, (len(self._calls), call))[0]

    def _call(self, call: CallDetails) -> Row:
        return {
            "id": call.request_id,
            "start": self._clock_seconds(call.started_at.timestamp()) if call.started_at else None,
            "model": call.model,
            "provider": call.provider,
            "deployment": call.deployment_name or call.deployment,
            "read": call.cache_read_tokens,
            "written": call.cache_write_tokens,
            "uncached": call.input_tokens,
            "cost": self._amount(call.cost_usd),
            "file": short_path(call.file),
            "line": call.line,
        }

    def _details(self, session: Session, details: Details) -> Row:
        timeline = details.timeline
        return {
            "session": self._session_places[session.session_id],
            "context": self._context(details.context),
            "savings": [*map(self._amount, details.savings_usd)],
            "callsPerBar": timeline.calls_per_bar,
            "barWidth": timeline.bar_width,
            "axes": {"calls": timeline.calls, "tokens": timeline.tokens, "cost": timeline.cost},
            "bars": by_column(self._bars(session, timeline.bars)),
            # For the few bars that have any: which events, its miss, and how long its pause was.
            "marks": {
                place: [
                    [*compress(range(len(EVENTS)), bar.events)],
                    self._miss_places.get(bar.miss_key),
                    bar.pause_seconds and round(bar.pause_seconds),
                ]
                for place, bar in enumerate(timeline.bars)
                if any(bar.events)
            },
        }

    def _context(self, parts: list[ContextPart]) -> list[tuple[str, int | None, float]]:
        rows = [(part_name(p.part, p.tool), p.cost_usd, p.share) for p in parts[:_SHOWN_PARTS]]
        if rest := parts[_SHOWN_PARTS:]:
            rows.append(("Other tools", *taken_together(rest)))
        return [(shown(name), self._amount(usd), round(part or 0, 4)) for name, usd, part in rows]

    def _bars(self, session: Session, bars: list[Bar]) -> Iterator[Row]:
        """The time and what was read are steps from the bar before, which take fewer digits."""
        last_seconds, cached_tokens = self._clock_seconds(session.started_at) or 0, 0
        for bar in bars:
            seconds = self._clock_seconds(bar.started_at)
            yield {
                "secondsStep": None if seconds is None else seconds - last_seconds,
                "readStep": bar.read_tokens - cached_tokens,
                "written": bar.write_tokens,
                "uncached": bar.input_tokens,
                "cost": self._amount(bar.cost_usd, bar.input_equivalents),
            }
            last_seconds = last_seconds if seconds is None else seconds
            cached_tokens = bar.read_tokens + bar.write_tokens


def _places(items: Sequence[Any], identity: Callable[[Any], object]) -> dict[object, int]:
    return {identity(each): place for place, each in enumerate(items)}
