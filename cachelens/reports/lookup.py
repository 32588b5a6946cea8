"""Finds a call or a session by the start of its id."""

from cachelens.core.errors import CachelensError, check_text
from cachelens.render.labels import whose
from cachelens.results.calls import Calls

_SHOWN_MATCHES = 4


def whole_id(calls: Calls, column: str, noun: str, given: str) -> str:
    check_text(given)
    query = (
        f"SELECT DISTINCT {column} AS id FROM $chosen "
        "WHERE starts_with(lower(id), lower($given)) "
        f"ORDER BY id != $given, id LIMIT {_SHOWN_MATCHES + 1}"
    )
    matches: list[str] = [each for (each,) in calls.tuples(query, given=given.strip())]
    if not matches and (names := calls.settings.pseudonyms):  # the whole of a real id works too
        hidden = names("request" if noun == "call" else noun, given.strip())
        matches = [each for (each,) in calls.tuples(query, given=hidden)]
    if not matches:
        owner = f" of {whose(calls.owners)}" if calls.owners else ""
        raise CachelensError(
            f"no {noun}{owner} starts with `{given}` in these logs; "
            "`cachelens analyze --json` lists ids"
        )
    if matches[1:] and matches[0] != given:
        shown = ", ".join(matches[:_SHOWN_MATCHES]) + (", ..." if matches[_SHOWN_MATCHES:] else "")
        raise CachelensError(f"several {noun}s start with `{given}`: {shown}")
    return matches[0]
