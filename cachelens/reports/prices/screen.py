"""`cachelens prices`, in the terminal."""

from collections import defaultdict

from msgspec.structs import astuple

from cachelens.core.units import count, plural, tokens
from cachelens.render.terminal import Screen
from cachelens.reports.prices import ModelRates, Prices

_HEADER = "Model", ">Calls", ">Input", ">Read", ">Write", ">Long write", ">Output"


def show(screen: Screen, report: Prices) -> None:
    unpriced = len({each.model for each in report.models if each.model and not each.tiers})
    lack = f" It lacks {plural(unpriced, 'model')} of these logs." * bool(unpriced)
    screen.say(
        f"The price list is of {report.price_list_date}, from {report.price_list_source}.{lack}",
        "bold",
    )
    screen.table(_HEADER, (row for each in _alike(report.models) for row in _rows(*each)))
    screen.say()
    screen.say("Dollars per million tokens: the standard rates on the day of a model's last call.")
    if charged := sum(each.charged_requests for each in report.models):
        screen.say(f"The cost of {plural(charged, 'call')} is what their biller states instead.")
    screen.say("`cachelens prices --update` fetches the newest list.")


def _alike(models: list[ModelRates]) -> list[tuple[str, int, ModelRates]]:
    """A model has one row for all its providers, unless their rates differ."""
    by_model: dict[str | None, list[ModelRates]] = defaultdict(list)
    for each in models:
        by_model[each.model].append(each)
    rows = []
    for model, own in by_model.items():
        name = model or "(no model)"
        if all(each.tiers == own[0].tiers for each in own):
            rows.append((name, sum(each.requests for each in own), own[0]))
        else:
            rows += [(f"{name} ({each.provider or 'direct'})", each.requests, each) for each in own]
    return rows


def _rows(name: str, requests: int, rates: ModelRates) -> list[list[str]]:
    name += " (yours)" * (rates.origin == "own")
    rows = [
        [f"  over {tokens(above_tokens)}", "", *map(_rate, per_million)]
        for above_tokens, *per_million in map(astuple, rates.tiers)
    ] or [["", "", *"–" * 5]]
    rows[0][:2] = name, count(requests)
    return rows


def _rate(per_million: float | None) -> str:
    return "" if per_million is None else f"{per_million:,.4g}"
