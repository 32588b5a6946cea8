"""The evidence for one miss."""

from collections.abc import Collection, Iterable
from datetime import datetime

from msgspec import Struct

from cachelens.clients import agents
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.database import listed, sql
from cachelens.core.records import Finding
from cachelens.reports.explanation.excerpts import Excerpt, differences, excerpts
from cachelens.results.calls import Calls
from cachelens.results.endpoint_names import endpoint_names
from cachelens.sections.waste import PricedPart, Root, roots


class CallDetails(Struct):
    request_id: str
    session_id: str
    started_at: datetime | None
    model: str | None
    provider: str | None
    deployment: str | None
    deployment_name: str | None
    prompt_tokens: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int | None
    cost_usd: float | None
    file: str
    line: int


class Explanation(Struct, kw_only=True):
    timezone: str = ""
    call: CallDetails | None = None
    previous: CallDetails | None = None
    gap_seconds: float | None
    ttl_seconds: int | None
    shortfall_tokens: int | None
    cause: str | None
    confidence: str | None
    evidence: str | None
    rebilled_tokens: int | None
    rebilled_usd: float | None
    rivals: list[Finding]
    parts: list[PricedPart]
    endpoint: str | None
    endpoint_name: str | None = None
    fix: str | None = None
    root: Root | None = None
    excerpt: Excerpt | None = None
    is_text_gone: bool = False
    is_previous_withheld: bool = False  # it is another team's, user's or key's

    @property
    def request_ids(self) -> list[str]:
        return [each.request_id for each in (self.call, self.previous) if each]


class _Subject(Struct):
    key: int
    source: str
    previous_key: int | None
    verdict: Explanation


def explain(calls: Calls, request_id: str) -> Explanation:
    """It takes the whole id of one of the calls."""
    ((key, root),) = calls.tuples(
        "SELECT key, root FROM $chosen WHERE public_id(request_id, key) = $id "
        "ORDER BY rebilled_tokens DESC, NOT is_request, key LIMIT 1",
        id=request_id,
    )
    result = explanations(calls, [key])[key]
    if result.cause:
        result.root = next((each for each in roots(calls) if each.root == root), None)
    if result.previous and (found := differences(calls, [key])):
        result.excerpt = excerpts(calls, found, result.request_ids).get(key)
        result.is_text_gone = result.excerpt is None
    return result


def explanations(calls: Calls, keys: Iterable[int]) -> dict[int, Explanation]:
    """By key, with neither a root nor an excerpt."""
    subjects = calls.db.rows(_Subject, sql("reports/explanation/verdict"), keys=listed(keys))
    both = {key for each in subjects for key in (each.key, each.previous_key) if key is not None}
    details, of_agents = _details(calls, both), agents()
    names = endpoint_names(calls) if any(each.verdict.endpoint for each in subjects) else {}
    for subject in subjects:
        result = subject.verdict
        result.timezone, result.call = calls.period.zone.key, details[subject.key]
        result.endpoint_name = names.get(result.endpoint or "")
        if subject.previous_key is not None:
            result.previous = details.get(subject.previous_key)
            result.is_previous_withheld = result.previous is None
        if result.cause:
            is_agent, causes = subject.source in of_agents, [CAUSES[e.cause] for e in result.parts]
            fixable = [each for each in causes if each.has_fix(is_agent)] or causes[:1]
            fixes = (each.fix_for(is_agent, bool(result.endpoint)) for each in fixable)
            result.fix = " ".join(dict.fromkeys(fixes))
    return {each.key: each.verdict for each in subjects}


def _details(calls: Calls, keys: Collection[int]) -> dict[int, CallDetails]:
    """Of those that may be shown, by key."""
    if calls.selection.is_of_one_caller:
        query = "SELECT key FROM $chosen WHERE key IN (FROM listed($keys))"
        keys = [key for (key,) in calls.tuples(query, keys=listed(keys))]
    found = calls.db.rows(CallDetails, sql("reports/explanation/call_details"), keys=listed(keys))
    return dict(zip(sorted(keys), found, strict=True))
