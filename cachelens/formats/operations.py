"""The name that an application gives to the place in its code that makes a call."""

import re
from functools import lru_cache

from cachelens.core.masking import masked

_MAX_CHARS = 80
_MAX_WORDS = 3
# Under the same keys, tracers and loggers also name the provider's API, which all calls share.
_PROVIDERS_OWN = re.compile(
    r"://|/(?:v1/messages|v1/responses|chat/completions|converse)\b|generate_?content"
    r"|^(?:chat|completion|converse)s?$|\b(?:messages|completions|responses)\.(?:create|stream)",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def operation_name(logged: str | None) -> str | None:
    """None for more than a few words, which may be what someone wrote. A query is left out."""
    name = (logged or "").partition("?")[0].strip()
    is_short = 0 < len(name) <= _MAX_CHARS and len(name.split()) <= _MAX_WORDS
    return masked(name) if is_short and not _PROVIDERS_OWN.search(name) else None
