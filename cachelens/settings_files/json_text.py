"""Edits one key of a JSON text, and leaves every other character as it is."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

_STRING = r'"(?:[^"\\]|\\.?)*+"?'  # it may be unclosed, so that no search starts over
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[}}\]])")
_SPACE = re.compile(r"\s*")
_INDENT = re.compile(r"\n([ \t]*)[^\n]*\Z")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    name: str  # in a list, its index
    start: int
    value_start: int
    end: int


def without_extras(text: str) -> str:
    """Turns comments and trailing commas into spaces, so that all else keeps its place."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def with_value(text: str, key: Sequence[str], value: object) -> str:
    """Each table on the way to the key is made if it is missing."""
    plain = without_extras(text)
    opening = _after_space(plain, 0)
    for depth, name in enumerate(key):
        members = _members(plain, opening)
        # Of two members with one name, the last counts.
        member = {each.name: each for each in members}.get(name)
        if member is None:
            for inner in reversed(key[depth + 1 :]):
                value = {inner: value}
            return _inserted(text, opening, members, f"{_written(name)}: {_written(value)}")
        opening = member.value_start
    assert member
    return text[: member.value_start] + _written(value) + text[member.end :]


def with_item(text: str, key: Sequence[str], item: object) -> str:
    """The key must hold a list."""
    plain = without_extras(text)
    opening = _found(plain, key)[2].value_start
    return _inserted(text, opening, _members(plain, opening), _written(item))


def without_key(text: str, key: Sequence[str]) -> str:
    """The key must be there. It may end with an index into a list."""
    opening, members, member = _found(without_extras(text), key)
    with_commas = _blanked(_COMMENT, text)
    start, after = len(text[: member.start].rstrip()), _after_space(with_commas, member.end)
    if text[start - 1] != with_commas[start - 1]:
        start = member.start  # the line break before it ends a comment
    if with_commas[after] == ",":
        return text[:start] + text[member.end : after] + text[after + 1 :]
    if members[1:]:
        comma = _after_space(with_commas, members[-2].end)
        return text[:comma] + text[comma + 1 : start] + text[member.end :]
    is_bare = not (text[opening + 1 : member.start] + text[member.end : after]).strip()
    return text[:start] + text[after if is_bare else member.end :]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0])

    return pattern.sub(blank, text)


def _found(plain: str, key: Sequence[str]) -> tuple[int, list[_Member], _Member]:
    """Returns where the key's table opens, all members of that, and the key's own."""
    inner = _after_space(plain, 0)
    for name in key:
        opening, members = inner, _members(plain, inner)
        member = {each.name: each for each in members}[name]
        inner = member.value_start
    return opening, members, member


def _members(plain: str, opening: int) -> list[_Member]:
    members, at = list[_Member](), _after_space(plain, opening + 1)
    while plain[at] not in "}]":
        name, value_start = str(len(members)), at
        if plain[opening] == "{":
            name, name_end = _decode(plain, at)
            value_start = _after_space(plain, _after_space(plain, name_end) + 1)
        _, end = _decode(plain, value_start)
        members.append(_Member(name, at, value_start, end))
        at = _after_space(plain, end)
        at = _after_space(plain, at + (plain[at] == ","))
    return members


def _inserted(text: str, opening: int, members: Sequence[_Member], member: str) -> str:
    """It goes first, so that no other line needs a comma."""
    head, tail = text[: opening + 1], text[opening + 1 :]
    newline = "\r\n" if "\r\n" in text else "\n"
    if members:
        indent = _INDENT.search(text, opening, members[0].start)
        return f"{head}{newline + indent[1] if indent else ''}{member},{tail}"
    if "{" in without_extras(text)[:opening]:
        return head + member + tail
    return f"{head}{newline}  {member}{newline * tail.startswith('}')}{tail}"


def _after_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
