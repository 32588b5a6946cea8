"""Finds a call or a session by the start of its id."""

from cachelens.core.database import Database
from cachelens.core.errors import CachelensError, check_text

_SHOWN_MATCHES = 4


def whole_id(db: Database, column: str, noun: str, given: str) -> str:
    check_text(given)
    query = (
        f"SELECT DISTINCT {column} AS id FROM results.calls "
        "WHERE starts_with(lower(id), lower($given)) "
        f"ORDER BY id != $given, id LIMIT {_SHOWN_MATCHES + 1}"
    )
    matches: list[str] = [each for (each,) in db.tuples(query, given=given.strip())]
    if not matches:
        raise CachelensError(
            f"no {noun} starts with `{given}` in these logs; `cachelens analyze --json` lists ids"
        )
    if matches[1:] and matches[0] != given:
        shown = ", ".join(matches[:_SHOWN_MATCHES]) + (", ..." if matches[_SHOWN_MATCHES:] else "")
        raise CachelensError(f"several {noun}s start with `{given}`: {shown}")
    return matches[0]
