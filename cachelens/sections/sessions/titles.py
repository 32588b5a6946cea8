"""What the costliest sessions were about, as their logs name it."""

from cachelens.core.database import sql
from cachelens.formats import BUILT_IN
from cachelens.formats.headings import Heading
from cachelens.reading.headings import read_headings
from cachelens.results.calls import Calls
from cachelens.sections.sessions import SessionTotal, costliest_sessions

MAX_TITLE_CHARS = 120


def titled_sessions(calls: Calls) -> list[SessionTotal]:
    sessions = costliest_sessions(calls)
    if calls.settings.redact:
        return sessions
    found: dict[str | None, list[Heading]] = {each.session_id: [] for each in sessions}
    formats = {each.name: each for each in BUILT_IN}
    query = sql("sections/sessions/session_files")
    for path, name, held in calls.db.tuples(query, session_ids=list(found)):
        if name not in formats:
            continue
        for heading in read_headings(path, calls.remotes, formats[name].loaded()):
            own = held[0] if len(held) == 1 else None
            found.get(heading.session_id or own, []).append(heading)
    for session in sessions:
        headings = found[session.session_id]
        titles = [each.title for each in sorted(headings, key=lambda h: h.is_typed) if each.title]
        session.title = titles[-1][:MAX_TITLE_CHARS] if titles else None
        links = (each.pull_request[-MAX_TITLE_CHARS:] for each in headings if each.pull_request)
        session.pull_requests = list(dict.fromkeys(links))
    return sessions
