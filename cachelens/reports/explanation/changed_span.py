"""The span in which two texts first differ, with a few words around it and no secret."""

import re
from itertools import product
from typing import NamedTuple

from cachelens.core.masking import MASK, split_at_secrets

_CONTEXT_CHARS = 24
_MAX_SPAN_CHARS = 80
_SEARCHED_CHARS = 600  # on each side: a secret is known by its whole, and by the label before it
_MAX_SPAN_WORDS = 30
_AGREEING_WORDS = 6  # after the span. A space or a sign counts as one
_WORD = re.compile(r"[A-Za-z0-9]{1,40}(?:[:.-][0-9]{1,9}){0,6}|.", re.DOTALL)
_CUT = "…"


class Span(NamedTuple):
    shared: str  # just before the first character that differs
    before: str
    after: str
    following: str  # shared again


class _Word(NamedTuple):
    logged: str
    shown: str


def changed_span(old_text: str, new_text: str) -> Span:
    same_chars = len(_shared_start(old_text, new_text))
    window = slice(max(0, same_chars - _SEARCHED_CHARS), same_chars + _SEARCHED_CHARS)
    old, new = _words(old_text[window]), _words(new_text[window])
    pairs = enumerate(zip(old, new, strict=False))
    same = next((n for n, (one, other) in pairs if one != other), min(len(old), len(new)))
    shared, old, new = _shown(old[:same][::-1], _CONTEXT_CHARS)[::-1], old[same:], new[same:]
    old_words, new_words = _span_words(old, new)
    before, after = (
        "".join(_shown(side, _MAX_SPAN_CHARS)) for side in (old[:old_words], new[:new_words])
    )
    is_plain = not (before.startswith(MASK) or after.startswith(MASK))
    stem = _shared_start(before, after) if is_plain else ""
    before, after = before[len(stem) :], after[len(stem) :]
    is_whole = not (before.endswith((MASK, _CUT)) or after.endswith((MASK, _CUT)))
    ending = _shared_start(before[::-1], after[::-1])[::-1] if is_whole else ""
    following = ending + "".join(_shown(old[old_words:], _CONTEXT_CHARS))
    return Span(
        "".join(shared) + stem, before.removesuffix(ending), after.removesuffix(ending), following
    )


def _shared_start(one: str, other: str) -> str:
    pairs = enumerate(zip(one, other, strict=False))
    return one[: next((n for n, (a, b) in pairs if a != b), len(other))]


def _words(text: str) -> list[_Word]:
    words = []
    for part, is_secret in split_at_secrets(text):
        words += [_Word(part, MASK)] if is_secret else [_Word(w, w) for w in _WORD.findall(part)]
    return words


def _span_words(old: list[_Word], new: list[_Word]) -> tuple[int, int]:
    """How many words of each come before the two agree again. All, if that is far off."""
    ends = (range(min(len(side), _MAX_SPAN_WORDS) + 1) for side in (old, new))
    for one, other in sorted(product(*ends), key=sum):
        if old[one : one + _AGREEING_WORDS] == new[other : other + _AGREEING_WORDS]:
            return one, other
    return len(old), len(new)


def _shown(words: list[_Word], max_chars: int) -> list[str]:
    """The first that fit, and a mark if there are more."""
    shown: list[str] = []
    chars = 0
    for word in words:
        if (chars := chars + len(word.shown)) > max_chars:
            return [*shown, _CUT]
        shown.append(word.shown)
    return shown
