"""A format described in TOML. docs/own-formats.md is the reference."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field, json

from cachelens.core.errors import CachelensError
from cachelens.core.records import digest
from cachelens.core.tomlfile import load_toml

_READER_VERSION = 6  # raise it when the same definition gives another result
Name = Annotated[str, Meta(min_length=1)]


class TextGrammar(Struct, forbid_unknown_fields=True):
    usage: Name
    before: Name | None = None
    tag: Annotated[str, Meta(min_length=2, max_length=2)] | None = None
    separators: Name = "="


class FieldNames(Struct, forbid_unknown_fields=True):
    """For each of our fields, its name in the log. In JSON, a dotted path."""

    input_tokens: Name | None = None
    prompt_tokens: Name | None = None
    cache_read_tokens: Name | None = None
    cache_write_tokens: Name | None = None
    cache_write_1h_tokens: Name | None = None
    output_tokens: Name | None = None
    cost_usd: Name | None = None
    request_id: Name | None = None
    timestamp: Name | None = None
    model: Name | None = None
    provider: Name | None = None
    deployment: Name | None = None
    session: Name | None = None
    policy: Name | None = None
    caching: Name | None = None
    turns: Name | None = None
    project: Name | None = None
    user: Name | None = None
    team: Name | None = None
    request: Name | None = None  # JSON only
    response: Name | None = None  # JSON only, in place of the counts
    system_estimate: Name | None = None
    other_estimates: list[Name] = field(default_factory=list)
    ignore: list[Name] = field(default_factory=list)


class Definition(Struct, forbid_unknown_fields=True):
    name: Name
    type: Literal["text", "json"]
    fields: FieldNames = field(default_factory=FieldNames)
    text: TextGrammar | None = None
    where: dict[str, str | int | bool] = field(default_factory=dict)
    date_order: Literal["day-first", "month-first"] | None = None

    @property
    def is_by_shape(self) -> bool:
        """It names no count, so they are those of a provider's response in the record."""
        counts = (name for name in self.fields.__struct_fields__ if name.endswith("_tokens"))
        return not self.text and not any(getattr(self.fields, name) for name in counts)

    def version(self) -> int:
        return digest(_READER_VERSION, json.encode(self)) >> 33


def read_definition(path: Path) -> Definition:
    definition = load_toml(path, Definition)
    if (definition.type == "text") != (definition.text is not None):
        raise CachelensError(f'{path}: the table `text` goes with `type = "text"`, and only then')
    for key, value in (("where", definition.where), ("fields.request", definition.fields.request)):
        if value and definition.text:
            raise CachelensError(f'{path}: `{key}` goes only with `type = "json"`')
    if definition.fields.response and not definition.is_by_shape:
        raise CachelensError(f'{path}: `fields.response` goes with `type = "json"`, and no counts')
    if not (
        definition.is_by_shape or definition.fields.input_tokens or definition.fields.prompt_tokens
    ):
        raise CachelensError(
            f"{path}: needs `fields.input_tokens` (uncached input) "
            "or `fields.prompt_tokens` (input with cached tokens)"
        )
    if definition.text:  # keys in a text log match in any case
        definition.fields = json.decode(
            json.encode(definition.fields).decode().lower(), type=FieldNames
        )
    return definition
