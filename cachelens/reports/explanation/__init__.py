"""The evidence for one miss."""

from datetime import datetime
from os.path import commonprefix

from msgspec import Struct

from cachelens.clients import agents
from cachelens.core.database import sql
from cachelens.core.records import Finding
from cachelens.diagnosis.causes import CAUSES
from cachelens.diagnosis.diff import Spot
from cachelens.formats import known_formats
from cachelens.reading.rereading import reread
from cachelens.reports.lookup import whole_id
from cachelens.results.calls import Calls
from cachelens.sections.waste import PricedPart, Root, roots

_CONTEXT_CHARS = 120
_CONTEXT_LINES = 2


class CallDetails(Struct):
    request_id: str
    session_id: str
    started_at: datetime | None
    model: str | None
    provider: str | None
    deployment: str | None
    prompt_tokens: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int | None
    cost_usd: float | None
    file: str
    line: int


class Excerpt(Struct):
    section: str
    shared: str  # the text just before the first difference
    before: str
    after: str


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
    fix: str | None = None
    root: Root | None = None
    excerpt: Excerpt | None = None
    is_text_gone: bool = False
    is_previous_withheld: bool = False  # it is another team's, user's or key's


class _Subject(Struct):
    key: int
    source: str
    previous_key: int | None
    root: str | None
    endpoint: str | None
    spots: list[Spot] | None


def explain(calls: Calls, request_id: str) -> Explanation:
    db = calls.db
    request_id = whole_id(calls, "public_id(request_id, key)", "call", request_id)
    subject = calls.row(
        _Subject,
        "SELECT key, source, previous_key, root, endpoint, spots FROM chosen($selection) "
        "WHERE public_id(request_id, key) = $id "
        "ORDER BY rebilled_tokens DESC, NOT is_request, key LIMIT 1",
        id=request_id,
    )
    result = db.row(Explanation, sql("reports/explanation/verdict"), key=subject.key)
    result.timezone = calls.period.zone.key
    result.call = db.row(CallDetails, sql("reports/explanation/call_details"), key=subject.key)
    if subject.previous_key is not None and calls.selection.is_of_one_caller:
        query = "SELECT count(*) = 0 FROM chosen($selection) WHERE key = $key"
        result.is_previous_withheld = calls.value(query, key=subject.previous_key)
    if subject.previous_key is not None and not result.is_previous_withheld:
        result.previous = db.row(
            CallDetails, sql("reports/explanation/call_details"), key=subject.previous_key
        )
    if result.cause:
        audience = subject.source in agents(), bool(subject.endpoint)
        fixes = (CAUSES[each.cause].fix_for(*audience) for each in result.parts)
        result.fix = " ".join(dict.fromkeys(fixes))
        result.root = next((each for each in roots(calls) if each.root == subject.root), None)
    if subject.spots and result.previous and not calls.settings.redact:
        ids = [request_id, result.previous.request_id]
        is_made_up = any(each.startswith("call_") for each in ids)  # see the macro `public_id`
        result.excerpt = _excerpt(calls, subject, subject.spots[0], [] if is_made_up else ids)
        result.is_text_gone = result.excerpt is None
    return result


def _excerpt(calls: Calls, subject: _Subject, spot: Spot, ids: list[str]) -> Excerpt | None:
    wanted = {*spot.before, *spot.after}
    texts: dict[int, str] = {}
    paths = calls.db.tuples(
        "SELECT DISTINCT path FROM results.files WHERE is_present AND file_id IN "
        "(SELECT unnest(request_file_ids) FROM results.calls WHERE key IN ($key, $previous_key))",
        key=subject.key,
        previous_key=subject.previous_key,
    )
    formats = known_formats(calls.settings.formats)
    for (path,) in paths:
        for found in reread(path, calls.remotes, formats, lambda f, record: f.texts(record), ids):
            texts |= {key: found[key] for key in wanted & found.keys()}
            if len(texts) == len(wanted):
                old, new = (
                    "".join(texts[key] for key in side) for side in (spot.before, spot.after)
                )
                same = len(commonprefix([old, new]))  # noqa: RUF071 (these are not paths)
                shared = old[max(0, same - _CONTEXT_CHARS) : same].split("\n")[-_CONTEXT_LINES:]
                return Excerpt(
                    spot.section, "\n".join(shared), _start(old[same:]), _start(new[same:])
                )
    return None


def _start(text: str) -> str:
    return "\n".join(text[:_CONTEXT_CHARS].split("\n")[:_CONTEXT_LINES])
