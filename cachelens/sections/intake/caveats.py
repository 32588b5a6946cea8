"""What a reader must know before trusting a report's figures."""

from collections.abc import Iterator

from cachelens.core.units import plural, series
from cachelens.render.labels import capitalized, owner_noun, short_path, whose
from cachelens.results.calls import Calls, once
from cachelens.sections import spend
from cachelens.sections.intake import Intake, UnknownCount, intake
from cachelens.sections.intake.doubts import Caveat, about_costs, as_it_is, first_of
from cachelens.sections.intake.silence import silences
from cachelens.sections.intake.wording import SIMULATED, missing, missing_in_brief

_NAMED_PROBLEMS = 3
_NAMED_OWNERS = 12
_NAMED_COUNTS = 8


def caveats(calls: Calls, is_period: bool = False) -> list[str]:
    """`is_period` says that calls with no time are left out, though the selection has no bounds."""
    found = _found(calls, is_period=True) if is_period else _of_selection(calls)
    return [each.text for each in found]


def notes_on_total(calls: Calls) -> list[str]:
    """Returns one line for each of `caveats_on_total` that changes what a reader should believe."""
    notes = (each.note for each in _of_selection(calls) if each.note)
    return missing_in_brief(silences(calls)) + list(dict.fromkeys(notes))


def caveats_on_total(calls: Calls, is_period: bool = False) -> list[str]:
    """For a report that gives the bill of a period. They begin with whose calls it may lack."""
    return missing(silences(calls)) + caveats(calls, is_period)


def withheld_caveats(calls: Calls) -> list[str]:
    """Returns the caveats that a report for one team or person leaves out, for its sender."""
    if not calls.selection.is_of_one_caller:
        return []
    return [each.text for each in _about_everyone(calls, intake(calls))]


def all_caveats(calls: Calls) -> list[str]:
    """Includes the withheld caveats, so it is for standard error and not for a page."""
    return caveats(calls) + withheld_caveats(calls)


@once
def _of_selection(calls: Calls) -> list[Caveat]:
    return list(_found(calls, calls.period.is_bounded))


def _found(calls: Calls, is_period: bool) -> Iterator[Caveat]:
    totals, ingest = spend.totals(calls), intake(calls)
    if calls.settings.demo:
        yield as_it_is(SIMULATED)
    yield from (Caveat(each, f"{each.partition('. ')[0]}.") for each in calls.ledger_warnings)
    yield from about_costs(calls)
    if is_period and (
        undated := calls.value("SELECT count(*) FROM $chosen WHERE started_at IS NULL")
    ):
        yield as_it_is(f"Left out of the period: {plural(undated, 'call')} with no timestamp.")
    if not totals.requests:
        yield as_it_is(_nothing_selected(calls))
    if not calls.selection.is_of_one_caller:
        yield from _about_everyone(calls, ingest)
    elif ingest.rejected or ingest.unread_logs:
        yield as_it_is("Part of the logs could not be read, so some of these calls may be missing.")


def known_owners(calls: Calls, column: str) -> str:
    """Returns a sentence that lists the names in a column, the costliest first."""
    rows = calls.db.tuples(
        f'SELECT "{column}" AS name FROM results.calls WHERE name NOTNULL '
        "GROUP BY name ORDER BY usd_sum(cost_usd) DESC, name"
    )
    names = ", ".join(name for (name,) in rows[:_NAMED_OWNERS]) or "none"
    more = f", and {len(rows) - _NAMED_OWNERS:,} more" * (len(rows) > _NAMED_OWNERS)
    return f"{capitalized(owner_noun(column))}s in the logs: {names}{more}."


def has_calls(calls: Calls) -> bool:
    """Whether the selected owners have a call on any day."""
    return bool(calls.tuples("SELECT 1 FROM $chosen LIMIT 1"))


def _about_everyone(calls: Calls, ingest: Intake) -> Iterator[Caveat]:
    for column, name in calls.owners.items():
        if not has_calls(calls.of_owners({column: name})):
            yield as_it_is(known_owners(calls, column))
    yield from _unknown_counts(ingest.unknown_counts)
    rejecting = {each.file for each in ingest.rejections}
    unread = [each for each in ingest.unread_logs if each.file not in rejecting]
    more = 0
    for kind, problems, number in (
        ("Not read", unread, len(unread)),
        ("Rejected", ingest.rejections, ingest.rejected),
    ):
        others = f" (and {number - 1:,} more)" * (number > 1)
        for each in problems[:_NAMED_PROBLEMS]:
            line = f":{each.line}" if kind == "Rejected" else ""
            note = f"{kind}: {short_path(each.file)}{line}: {each.reason}{others}"
            yield Caveat(f"{kind}: {each.file}{line}: {each.reason}", note * (each is problems[0]))
        more += number - len(problems[:_NAMED_PROBLEMS])
    if more:
        lister = "`analyze --json` on all calls" if calls.selection.is_of_one_caller else "--json"
        yield Caveat(
            f"{more:,} more were rejected or not read; {lister} lists them under `ingest`."
        )


def _unknown_counts(counts: list[UnknownCount]) -> Iterator[Caveat]:
    if not counts:
        return
    names = [f"`{each.name}`" for each in counts[:_NAMED_COUNTS]]
    names += [f"{len(rest):,} more"] if (rest := counts[_NAMED_COUNTS:]) else []
    yield Caveat(
        f"Not understood, and so not billed: {series(names, 'and')}, as in {counts[0].first_file}. "
        "The cost of those calls may be wrong.",
        f"Not understood, and so not billed: {first_of(names[0], len(counts))}.",
    )


def _nothing_selected(calls: Calls) -> str:
    if calls.owners and not has_calls(calls):
        return f"No call belongs to {whose(calls.owners)}."
    first, last = calls.tuples("SELECT min(day), max(day) FROM $chosen")[0]
    return "No call lies in the period." + (
        f" The logs run from {first} to {last}." if first else ""
    )
