"""The grammar of a text log's lines, built from its definition."""

import string
from functools import cache, lru_cache

import pyparsing as pp

MAX_FIELDS_CHARS = 1 << 14
_TO_SHAPE = str.maketrans(string.ascii_letters + string.digits, "a" * 52 + "0" * 10)


@cache
def _fields_grammar(separators: str) -> pp.ParserElement:
    key = pp.Word(pp.alphas + "_", pp.alphanums + "_.-")
    # A quote or backslash ends a bare value, for lines that a container wrapped in JSON.
    bare = pp.Regex(r'(?:[^\s,;"\\]|,(?=\d{3}\b))+')
    sign = pp.Char(separators).suppress()
    value = pp.Located((pp.QuotedString('"') | bare).suppress())
    detached = sign + ~(key + sign + pp.FollowedBy(bare)) + value
    attached = sign + ~pp.White() + value
    field = pp.Group(pp.Located(key.suppress()) + (attached | detached))
    return pp.ZeroOrMore(field | pp.Regex(r"[,;]|[^\s,;]+").suppress()).parse_with_tabs()


@lru_cache(maxsize=1 << 12)
def _field_places(shape: str, separators: str) -> list[tuple[slice, slice]]:
    """The grammar tells no letter from another, nor digits, so it runs once per shape of line."""
    fields = _fields_grammar(separators).parse_string(shape)
    return [(slice(each[0], each[2]), slice(each[3], each[5])) for each in fields]


def parse_fields(text: str, separators: str) -> dict[str, str]:
    """`key=value` fields in any order, with keys in lower case. Other words are passed over."""
    places = _field_places(text[:MAX_FIELDS_CHARS].translate(_TO_SHAPE), separators)
    return {text[key].strip().lower(): text[value].strip().strip('"') for key, value in places}


def last_tag(prefix: str, brackets: str) -> str | None:
    """The bracketed name that stands right before the marker."""
    text = prefix.rstrip()
    start = text.rfind(brackets[0], 0, -1)
    return text[start + 1 : -1] if start >= 0 and text.endswith(brackets[1]) else None
