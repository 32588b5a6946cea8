"""Pairs of calls, built by hand."""

from msgspec.structs import replace

from cachelens.conversation.diagnosis.diff import compare
from cachelens.conversation.diagnosis.endpoints.grouping import Share
from cachelens.conversation.diagnosis.pair import Pair, Side
from cachelens.core.fingerprints import Breakpoint, Fingerprint, Part, decode_piece, pack
from cachelens.core.records import Finding, digest

REQUEST = {"tools": "find send", "system": "text:a text:b", "messages": "1 2 3 4 5 6"}
_PIECES = {}


def side(input=0, read=0, write=0, **fields):
    plain = Side(
        key=1,
        session_id="s",
        vantage="client",
        model_name="sonnet",
        route="anthropic",
        deployment="east",
        client_version="2.0",
        speed=None,
        prompt_tokens=input + read + write,
        input_tokens=input,
        read_tokens=read,
        write_tokens=write,
        caching=None,
        is_caching_off=False,
        settings=None,
    )
    return replace(plain, **fields)


def rewrote(**fields):
    return side(write=6000, **fields)


def pair(previous=None, current=None, **fields):
    """By default: 5,000 tokens were cached, and 30 seconds later none was read."""
    previous, current = previous or side(write=5000), current or rewrote()
    plain = Pair(
        previous=previous,
        current=current,
        rebilled_tokens=min(previous.prompt_tokens, current.prompt_tokens) - current.read_tokens,
        gap_seconds=30,
        ttl_seconds=300,
        is_explicit=True,
        minimum_tokens=1024,
        is_minimum_documented=True,
        added_positions=None,
        findings=None,
        previous_fingerprints=None,
        fingerprints=None,
    )
    return replace(plain, **fields)


def share(*flaws, **fields):
    """Of independent calls with 4,000 tokens in common."""
    return Share(1, "endpoint", 4000, False, "system", "payload", 300, list(flaws), **fields)


def logged(cause, confidence="likely"):
    return Finding(cause, confidence, "the log says so")


def request(form="payload", marks=(), **fields):
    """A section is a word per part: `kind`, `kind:text` or `kind:text:characters`."""

    def part(word):
        kind, _, chars = [*word.split(":"), "", ""][:3]
        return Part(digest(word), kind, int(chars or 100))

    pieces = {}
    roots = {
        name: None if words is None else pack([*map(part, words.split())], pieces)
        for name, default in REQUEST.items()
        for words in [fields.pop(name, default)]
    }
    _PIECES.update({key: decode_piece(body) for key, body in pieces.items()})
    return Fingerprint(form, breakpoints=[Breakpoint(n, 0, 0) for n in marks], **roots, **fields)


def compared(before, after):
    return compare(before, after, _PIECES)


def diff(before=None, **changes):
    return compared([request(**before or {})], [request(**changes)])


def changed(before=None, **changes):
    return pair(diff=diff(before, **changes))
