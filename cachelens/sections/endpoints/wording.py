"""Sentences about an endpoint."""

from cachelens.core.units import duration, percent, plural, usd
from cachelens.render.completion import LOGS
from cachelens.render.labels import day_range
from cachelens.sections.actions.phrases import lifetime, what_varies
from cachelens.sections.endpoints import EndpointFinding

_APIS = {
    "messages": "Anthropic's Messages",
    "chat": "Chat Completions",
    "responses": "OpenAI's Responses",
    "converse": "Bedrock's Converse",
    "gemini": "Gemini's API",
}


def traffic(found: EndpointFinding) -> str:
    gap = found.median_gap_seconds
    pace = "" if gap is None else f", usually {duration(gap)} apart"
    days = f", {day_range(found.first_day, found.last_day)}" if found.first_day else ""
    return (
        f"{plural(found.requests, 'call')} to {found.model or 'a model with no name'}{days}{pace}. "
        f"Hit rate {percent(found.hit_rate)}."
    )


def flaws(found: EndpointFinding) -> str:
    return what_varies(found.flaws) or "Its latest calls have no fault in the shared prompt."


def prompt_parts(found: EndpointFinding) -> list[tuple[str, int]]:
    """Returns the tokens of its median call, from start to end."""
    shared = "Shared by its calls" + ", estimated" * (not found.is_measured)
    rest_tokens = max(0, found.prompt_tokens - found.shared_tokens)
    return [(shared, found.shared_tokens), ("Varies from call to call", rest_tokens)]


def breakpoint_place(found: EndpointFinding) -> str:
    if not found.breakpoint:
        return "Its cache is automatic, and needs no breakpoint."
    return f"The breakpoint belongs between the two: {found.breakpoint}."


def remedy(found: EndpointFinding) -> str:
    if not found.change:
        return ""
    saving = f"That would have saved an estimated {usd(found.saving_usd)}."
    parts = found.change, lifetime(found.ttl_seconds), saving * bool(found.saving_usd)
    return " ".join(filter(None, parts))


def code_heading(found: EndpointFinding) -> str:
    return f"In Python, for {_APIS[found.api]}"


def next_step(found: EndpointFinding) -> str:
    command = f"cachelens compare --at today --endpoint {found.endpoint} {LOGS}"
    return f"To confirm it, give the time of your change in `{command}`."
