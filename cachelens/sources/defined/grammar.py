"""The grammar of a text log's lines, built from its definition."""

from functools import cache

import pyparsing as pp

MAX_FIELDS_CHARS = 1 << 14


@cache
def _fields_grammar(separators: str) -> pp.ParserElement:
    key = pp.Word(pp.alphas + "_", pp.alphanums + "_.-")
    # A quote or backslash ends a bare value, for lines that a container wrapped in JSON.
    bare = pp.Regex(r'(?:[^\s,;"\\]|,(?=\d{3}\b))+')
    sign = pp.Char(separators).suppress()
    value = ~(key + sign + pp.FollowedBy(bare)) + (pp.QuotedString('"') | bare)
    attached = sign + (pp.QuotedString('"') | bare).leave_whitespace()
    field = pp.Group(key + (attached | sign + value))
    return pp.ZeroOrMore(field | pp.Regex(r"[,;]|[^\s,;]+").suppress())


def parse_fields(text: str, separators: str) -> dict[str, str]:
    """`key=value` fields in any order, with keys in lower case. Other words are passed over."""
    parsed = _fields_grammar(separators).parse_string(text[:MAX_FIELDS_CHARS])
    return {key.lower(): value for key, value in parsed}


def last_tag(prefix: str, brackets: str) -> str | None:
    """The bracketed name that stands right before the marker."""
    text = prefix.rstrip()
    start = text.rfind(brackets[0], 0, -1)
    return text[start + 1 : -1] if start >= 0 and text.endswith(brackets[1]) else None
