"""Names for sessions."""

from cachelens.render.labels import short_id
from cachelens.sections.sessions import SessionTotal

_SHOWN_PULL_REQUESTS = 3


def session_name(session: SessionTotal, quotes_title: bool = False) -> str:
    if session.title and quotes_title:
        return f"“{session.title}”"
    return session.title or short_id(session.session_id)


def pull_requests(links: list[str]) -> str:
    shown, rest = links[:_SHOWN_PULL_REQUESTS], links[_SHOWN_PULL_REQUESTS:]
    return ", ".join(shown) + (f" and {len(rest)} more" if rest else "")
