"""Finds a call, a session or an endpoint by whatever a report prints of it."""

import re
from pathlib import Path

from cachelens.core.database import listed
from cachelens.core.errors import CachelensError, check_text
from cachelens.core.units import plural
from cachelens.render.labels import first_few, whose
from cachelens.results.calls import Calls
from cachelens.results.endpoint_names import endpoint_names
from cachelens.sections.endpoints.openings import openings

_SHOWN_MATCHES = 4
_SHOWN_ENDPOINTS = 8
_CALL_ID = "public_id(request_id, key)"
_PLACE = re.compile(r"(.+):(\d{1,12})")


def file_and_line(given: str) -> tuple[str, int] | None:
    found = _PLACE.fullmatch(given.strip())
    return (found[1], int(found[2])) if found else None


def find_session(calls: Calls, given: str) -> str:
    return _only(calls, "session", given, _ids(calls, "session_id", "session", given))


def find_endpoint(calls: Calls, given: str) -> str:
    if matches := _endpoints(calls, given, is_whole=True) or _endpoints(calls, given):
        return _only(calls, "endpoint", given, matches)
    names = [
        key if name == key else f"{name} ({key})" for key, name in endpoint_names(calls).items()
    ]
    known = f"they have {first_few(names, _SHOWN_ENDPOINTS)}" if names else "they show none"
    raise CachelensError(f"no endpoint is called `{given}` in these logs; {known}")


def find_subject(calls: Calls, given: str) -> tuple[str, str]:
    """Returns 'call' or 'endpoint', and its id."""
    ids = _ids(calls, _CALL_ID, "request", given)
    if given.strip() not in ids:
        named = _endpoints(calls, given, is_whole=True)
        if not (named or ids) and (place := file_and_line(given)):
            ids = _at_line(calls, *place)
        if named := named or ([] if ids else _endpoints(calls, given)):
            return "endpoint", _only(calls, "endpoint", given, named)
    return "call", _only(calls, "call", given, ids)


def _ids(calls: Calls, column: str, kind: str, given: str) -> list[str]:
    check_text(given)
    query = (
        f"SELECT DISTINCT {column} AS id FROM $chosen "
        "WHERE starts_with(lower(id), lower($given)) "
        f"ORDER BY id != $given, id LIMIT {_SHOWN_MATCHES + 1}"
    )
    matches = calls.tuples(query, given=given.strip())
    if not matches and (names := calls.settings.pseudonyms):  # the whole of a real id works too
        matches = calls.tuples(query, given=names(kind, given.strip()))
    return [each for (each,) in matches]


def _endpoints(calls: Calls, given: str, is_whole: bool = False) -> list[str]:
    """By a whole id or name, or else by the start of one, or of the opening words."""
    check_text(given)
    sought, names = _bare(given), endpoint_names(calls)
    if is_whole:
        return [key for key, name in names.items() if sought in (key, _bare(name))]
    quoted = openings(calls) if names else {}
    return [
        key
        for key, name in names.items()
        if sought and any(_bare(e).startswith(sought) for e in (key, name, quoted.get(key, "")))
    ]


def _bare(name: str) -> str:
    return re.sub('["“”…]', "", name).strip().lower().removeprefix("endpoint ")


def _at_line(calls: Calls, file: str, line: int) -> list[str]:
    """Returns the id of the call there, or of the largest miss of several, if a file fits."""
    whole, ending = str(Path(file).expanduser().resolve()), re.sub(r"^(\.*/)?", "/", file)
    paths = [path for (path,) in calls.db.tuples("SELECT DISTINCT path FROM results.files")]
    fitting = [each for each in paths if each in (whole, file)] or [
        each for each in paths if each.replace("\\", "/").endswith(ending)
    ]
    nearest = calls.tuples(
        f"SELECT path, line, {_CALL_ID} FROM $chosen JOIN results.files USING (file_id) "
        "WHERE path IN (FROM listed_names($paths)) QUALIFY row_number() OVER ("
        "PARTITION BY path ORDER BY abs(line - $line), rebilled_tokens DESC, key) = 1 ORDER BY 1",
        paths=listed(fitting),
        line=line,
    )
    exact = [(path, request_id) for path, at, request_id in nearest if at == line]
    if exact[1:]:
        names = first_few([f"{path}:{line}" for path, _ in exact])
        raise CachelensError(f"{plural(len(exact), 'file')} fit `{file}`; give one of {names}")
    if nearest and not exact:
        raise CachelensError(
            f"no call is counted at line {line} of {file}; the nearest is at line {nearest[0][1]}"
        )
    return [request_id for _, request_id in exact]


def _only(calls: Calls, noun: str, given: str, matches: list[str]) -> str:
    if not matches:
        owner = f" of {whose(calls.owners)}" if calls.owners else ""
        others = ", and it names no endpoint or FILE:LINE" * (noun == "call")
        raise CachelensError(
            f"no {noun}{owner} starts with `{given}` in these logs{others}; "
            "`analyze --json` lists ids"
        )
    if matches[1:] and matches[0] != given.strip():
        shown = ", ".join(matches[:_SHOWN_MATCHES]) + (", ..." if matches[_SHOWN_MATCHES:] else "")
        raise CachelensError(f"several {noun}s start with `{given}`: {shown}")
    return matches[0]
