"""What sessions were about, as their logs name it."""

from collections.abc import Sequence

from msgspec import Struct

from cachelens.core.database import listed, sql
from cachelens.core.masking import masked
from cachelens.formats import BUILT_IN
from cachelens.formats.headings import Heading
from cachelens.results.calls import Calls
from cachelens.sections.sessions import SessionTotal, costliest_sessions

MAX_TITLE_CHARS = 120


class Naming(Struct):
    title: str | None
    pull_requests: list[str]


def titled_sessions(calls: Calls) -> list[SessionTotal]:
    sessions = costliest_sessions(calls)
    named = namings(calls, [each.session_id for each in sessions])
    for each in sessions:
        each.title = named[each.session_id].title
        each.pull_requests = named[each.session_id].pull_requests
    return sessions


def namings(calls: Calls, session_ids: Sequence[str]) -> dict[str, Naming]:
    """Reads each session's title and pull requests from its log. --redact leaves them empty."""
    from cachelens.reading.headings import read_headings  # most runs need none of the readers

    found: dict[str, list[Heading]] = {each: [] for each in session_ids}
    formats = {} if calls.settings.redact else {each.name: each for each in BUILT_IN}
    query = sql("sections/sessions/session_files")
    for path, name, held in calls.db.tuples(query, sessions=listed(session_ids)):
        if name not in formats:
            continue
        for heading in read_headings(path, calls.remotes, formats[name].loaded()):
            own = held[0] if len(held) == 1 else ""
            found.get(heading.session_id or own, []).append(heading)
    return {session_id: _naming(headings) for session_id, headings in found.items()}


def _naming(headings: list[Heading]) -> Naming:
    titles = [each.title for each in sorted(headings, key=lambda h: h.is_typed) if each.title]
    links = (each.pull_request[-MAX_TITLE_CHARS:] for each in headings if each.pull_request)
    # It is cut only once it is masked, because a part of a secret may not look like one.
    title = masked(titles[-1][: 10 * MAX_TITLE_CHARS])[:MAX_TITLE_CHARS] if titles else None
    return Naming(title, list(dict.fromkeys(links)))
