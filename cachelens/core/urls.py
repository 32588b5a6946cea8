"""Tells a URL from a path, and keeps its password out of messages."""

import re

# Not compiled here, which the status line would pay for.
_SCHEME = r"([A-Za-z][\w+.-]+)://"
# A `Path` folds the two slashes into one. After the colon may also come a port.
_IN_AUTHORITY = r"(?s)(\w\w:/+[^:/\s]*:)(?!\s|\d{1,5}/[^@\s]*(?:\s|$)).*@"
_IN_PARAMETER = r"(?i)(password ?= ?)(?:'[^']*'|\S+)"
_IN_QUERY = r"(\w\w:/+[^\s?]*\?)[^\s`'\"]+"  # such as the signature of a link


def scheme_of(path: str) -> str | None:
    """None for a path on disk."""
    match = re.match(_SCHEME, path)
    return match[1].lower() if match else None


def without_passwords(message: str) -> str:
    """For a message that quotes an argument, which may be a URL in the wrong place."""
    message = re.sub(_IN_AUTHORITY, r"\1***@", re.sub(_IN_PARAMETER, r"\1***", message))
    return re.sub(_IN_QUERY, r"\1***", message)
