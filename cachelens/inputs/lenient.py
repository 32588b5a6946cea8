"""Decodes JSON into a struct, so that only a field which the bill needs can reject a record.

Clients keep changing their logs. Where a record does not fit, each field that is to blame is left
out, unless its type is `records.Needed`. A usage object forbids unknown fields. That costs nothing
while it has none, and otherwise brings it here, where they are noted and left out as well.
"""

import re
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Raw, Struct

from cachelens.core.records import NEEDED
from cachelens.inputs.json_scan import top_level_fields
from cachelens.inputs.unknown_counts import note_unknown

T = TypeVar("T")
Json = bytes | str | Raw

_MENTIONS_COUNTS = re.compile(rb"[Tt]oken|[Uu]sage")
_items = msgspec.json.Decoder(list[Raw]).decode


def decoder(shape: type[T] | UnionType, strict: bool = True) -> Callable[[Json], T]:
    """`strict` is as in msgspec: without it, a number may be written as text."""
    decode: Callable[[Json], T] = msgspec.json.Decoder(shape, strict=strict).decode

    def decode_leniently(data: Json) -> T:
        try:
            return decode(data)
        except msgspec.ValidationError:
            return decode(_without_misfits(data, shape, strict))

    return decode_leniently


def _without_misfits(data: Json, shape: Any, strict: bool) -> Raw:
    """A misfit that the bill needs stays, for the decoder to name."""
    whole = msgspec.json.decode(data, type=Raw)
    mended = _Mender(strict, bool(_MENTIONS_COUNTS.search(whole))).opened(whole, shape, "")
    return whole if mended is None else mended


class _Mender(Struct):
    strict: bool
    has_counts: bool  # a record that names none has no bill to spoil

    def fitted(self, value: Raw, shape: Any, name: str) -> Raw | None:
        """None if it is to be left out."""
        try:
            _exact_decoder(shape, self.strict)(value)
        except msgspec.ValidationError:
            if (mended := self.opened(value, shape, name)) is not None:
                return mended
            return value if self.has_counts and NEEDED in _parts(shape) else None
        return value

    def opened(self, value: Raw, shape: Any, name: str) -> Raw | None:
        """Mends what is inside. None if the value is not even the right kind of thing."""
        opening = bytes(memoryview(value)[:1])
        mended: list[Raw] | dict[str, Raw] | None = None
        for option in _parts(shape):
            kind = get_origin(option) or option
            if opening == b"[" and kind is list:
                items = (self.fitted(each, get_args(option)[0], name) for each in _items(value))
                mended = [each for each in items if each is not None]
            elif opening == b"{" and kind is dict:
                members = top_level_fields(value).items()
                fitted = {k: self.fitted(each, get_args(option)[1], name) for k, each in members}
                mended = {key: each for key, each in fitted.items() if each is not None}
            elif opening == b"{" and isinstance(kind, type) and issubclass(kind, Struct):
                mended = self._members(value, kind, name)
        return None if mended is None else Raw(msgspec.json.encode(mended))

    def _members(self, value: Raw, struct: type[Struct], own_name: str) -> dict[str, Raw] | None:
        (shapes, required), members = _fields(struct), {}
        for name, each in top_level_fields(value).items():
            if name in shapes:
                if (fitted := self.fitted(each, shapes[name], name)) is not None:
                    members[name] = fitted
            elif struct.__struct_config__.forbid_unknown_fields:
                note_unknown(f"{own_name or 'usage'}.{name}", _any_value(each))
        return members if required <= members.keys() else None


# With the hook, a number that is too large for a float is no error.
_any_value = msgspec.json.Decoder(float_hook=float).decode


@cache
def _exact_decoder(shape: Any, strict: bool) -> Callable[[Json], Any]:
    return msgspec.json.Decoder(shape, strict=strict).decode


@cache
def _fields(struct: type[Struct]) -> tuple[dict[str, Any], set[str]]:
    """The shape of each by its name in the log, and the names of those with no default."""
    fields = msgspec.structs.fields(struct)
    required = {each.encode_name for each in fields if each.required}
    return {each.encode_name: each.type for each in fields}, required


@cache
def _parts(shape: Any) -> list[Any]:
    """The members of a union, and the marks on it or on them."""
    if get_origin(shape) in (Annotated, Union, UnionType):
        return [part for each in get_args(shape) for part in _parts(each)]
    return [shape]
