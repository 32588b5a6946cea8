"""Finds what belongs to a message of `storage/`, where each record is a file."""

from bisect import bisect_left
from functools import lru_cache

from cachelens.formats.opencode.calls import Session
from cachelens.formats.opencode.records import Info, Part
from cachelens.formats.place import Place


def stored_session(place: Place, message: Info) -> Session:
    """As it was before this file's message. `storage/` has had two layouts."""
    stored = _stored_info(Place(place.path.parent / "any"))
    session = Session(stored or Info(id=message.session_id), place)
    names, earlier = place.names_in("."), []
    for number in reversed(range(bisect_left(names, place.path.name))):
        info = place.json_of(names[number], Info)
        if not info or info.session_id != message.session_id:
            break
        earlier.append((info, stored_parts(place, names[number].removesuffix(".json"))))
        if info.tokens and info.tokens.is_billed and not info.is_summary:
            break
    for info, parts in reversed(earlier):
        list(session.calls(info, parts, None))
    return session


@lru_cache(maxsize=16)
def _stored_info(place: Place) -> Info | None:
    folders = ["../../info", *(f"../../session/{each}" for each in place.names_in("../../session"))]
    found = (place.json_of(f"{folder}/{place.folder_name()}.json", Info) for folder in folders)
    return next(filter(None, found), None)


def stored_parts(place: Place, message_id: str) -> list[Part]:
    folders = f"../../part/{message_id}", f"../../part/{place.folder_name()}/{message_id}"
    files = (f"{folder}/{name}" for folder in folders for name in place.names_in(folder))
    return [part for file in files if (part := place.json_of(file, Part))]
