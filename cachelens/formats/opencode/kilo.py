"""Tells Kilo from OpenCode. It is a fork, with the same records and a settings file of its own."""

import re

from cachelens.formats.place import Place

SOURCE = "kilo"
_FIRST_OWN_VERSION = (7,)  # Kilo went from 1.0 to 7.0, the number of its editor extension
_FORKED_AT_VERSION = (1, 1)
_OWN_PLACE = re.compile(r"/kilo[^/]*\.db/[^/]+$|/kilo/(?:[^/]+\.db|storage)/")


def is_kilos(version: tuple[int, ...], place: Place) -> bool:
    """Where a session's version could be OpenCode's too, only its place tells."""
    return version >= _FIRST_OWN_VERSION or bool(_OWN_PLACE.search(place.path.as_posix()))


def counting_version(version: tuple[int, ...]) -> tuple[int, ...]:
    """Kilo 1.0 does not count tokens as OpenCode 1.0 did, but as the version that it forked."""
    return max(version, _FORKED_AT_VERSION)
