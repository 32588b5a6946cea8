"""The query for spend rows in bulk. tests/formats/test_bulk.py holds it to `SpendRows.decode`."""

import json
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from cachelens.core.database import sql
from cachelens.core.records import MAX_DOLLARS, MAX_TOKENS, Harmless
from cachelens.formats.litellm.charges import Breakdown
from cachelens.formats.litellm.usage import Metadata
from cachelens.formats.wire.charges import TICKS_PER_DOLLAR
from cachelens.formats.wire.openai_usage import OutputDetails, PromptDetails, Usage, WriteTiers
from cachelens.inputs.postgres_url import VERSION_COLUMN

# The columns that the query names. The others that `decode` looks at are context.
_OWN_COLUMNS = (
    "request_id", "session_id", "spend", "prompt_tokens", "completion_tokens", "starttime",
    "completionstarttime", "metadata", "proxy_server_request", "response", VERSION_COLUMN,
)  # fmt: skip
_OTHER_SPELLINGS = {"starttime": "start_time", "completionstarttime": "completion_start_time"}

Shape = dict[str, "Shape | str"]  # as `from_json` takes it
# Numbers stay text, so that a wrong one is not taken for none.
_TEXT = "VARCHAR"


def _texts(*names: str, **groups: Shape) -> Shape:
    return {**dict.fromkeys(names, _TEXT), **groups}


# The counts of each row. A row with any other, unless it is harmless, is left to `decode`.
_COUNTS = _texts(
    *("prompt_tokens", "completion_tokens", "total_tokens", "prompt_cache_hit_tokens"),
    *("cache_read_input_tokens", "cache_creation_input_tokens"),
    completion_tokens_details=_texts("reasoning_tokens"),
    prompt_tokens_details=_texts(
        *("cached_tokens", "cache_write_tokens", "cache_creation_tokens"),
        cache_creation_token_details=_texts(
            "ephemeral_1h_input_tokens", "ephemeral_12h_input_tokens", "ephemeral_30m_input_tokens"
        ),
    ),
)
_CHARGES = ("cost", "cost_in_usd_ticks", "is_byok")
_TERMS = ("service_tier", "speed", "inference_geo", "server_tool_use")
_STRUCTS: dict[str, type[Struct]] = {
    "prompt_tokens_details": PromptDetails,
    "completion_tokens_details": OutputDetails,
    "cache_creation_token_details": WriteTiers,
}
_NO_COUNT = r'null|true|false|0(?:\.0)?|"[a-z_ ]*"'
_COSTS_AND_TOOLS = r"cost|cost_details|cost_in_usd_ticks|server_tool_use"


def plain_rows(names: Sequence[str], read_names: Sequence[str]) -> str:
    """`read_names` are the columns that `decode` looks at."""
    cells = {name: f"cell_{number}" for number, name in enumerate(names)}
    for name, spelled in _OTHER_SPELLINGS.items():
        if spelled in cells:
            cells[name] = f"coalesce({cells.get(name, 'NULL')}, {cells[spelled]})"
    usage = _COUNTS | _texts(*_CHARGES, *_TERMS, cost_details=_texts("upstream_inference_cost"))
    of_call = _texts(
        *(name for name in Metadata.__struct_fields__ if not name.endswith(("_object", "_values"))),
        cost_breakdown=_texts(*Breakdown.__struct_fields__),
    )
    counts = list(_leaves("usage", _COUNTS))
    context = [
        *(cells[name] for name in read_names if name in cells and name not in _OWN_COLUMNS),
        *(f"usage.{name}" for name in _TERMS),
        *(path for path in _leaves("logged", of_call) if _name(path) != "cache_creation_cost"),
    ]
    return sql("formats/litellm/plain_spend").format(
        columns=", ".join(f"{cells.get(name, 'NULL::VARCHAR')} AS {name}" for name in _OWN_COLUMNS),
        provider=cells.get("custom_llm_provider", "NULL"),
        shape=json.dumps(of_call | {"usage_object": usage}),
        older_shape=json.dumps({"additional_usage_values": usage}),
        counts=", ".join(f"try_cast({path} AS INTEGER) AS usage_{_name(path)}" for path in counts),
        count_texts=", ',', ".join(["prompt_tokens", "completion_tokens", *counts]),
        count_pattern=f"(\\d{{0,{len(str(MAX_TOKENS)) - 1}}},){{{len(counts) + 2}}}",
        usage_pattern=_with_no_other_count(_COUNTS, Usage),
        context=", ".join(context),
        version=VERSION_COLUMN,
        max_dollars=MAX_DOLLARS,
        ticks_per_dollar=TICKS_PER_DOLLAR,
    )


def _with_no_other_count(counts: Shape, struct: type[Struct]) -> str:
    """A pattern for the object's JSON. To match it is far quicker than to parse every name."""
    harmless = [each.name for each in structs.fields(struct) if each.type == Harmless]
    known = [*harmless, *(name for name, inner in counts.items() if inner == _TEXT)]
    members = [
        rf'"(?:{"|".join(known)}|{_COSTS_AND_TOOLS})": ?(?:[\d.e-]+|\{{[^{{}}]*\}})',
        rf'"\w+": ?(?:{_NO_COUNT})',
        *(
            f'"{name}": ?{_with_no_other_count(inner, _STRUCTS[name])}'
            for name, inner in counts.items()
            if isinstance(inner, dict)
        ),
    ]
    member = "|".join(members)
    return rf"\{{(?:(?:{member})(?:, ?)?)*\}}"


def _leaves(path: str, shape: Shape) -> Iterator[str]:
    for name, inner in shape.items():
        yield from (
            _leaves(f"{path}.{name}", inner) if isinstance(inner, dict) else [f"{path}.{name}"]
        )


def _name(path: str) -> str:
    return path.rpartition(".")[2]
