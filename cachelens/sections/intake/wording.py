"""Sentences about what was read."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import fsum

from cachelens.core.units import LEAST_SHOWN_USD, plural, series, usd
from cachelens.render.labels import Quote, day_range, first_few
from cachelens.sections.intake import Fields, Intake
from cachelens.sections.intake.silence import Silence

SIMULATED = "Simulated: these are the logs of --demo, and no one paid this bill."
_SHOWN_FIELD_SETS = 2
_SHOWN_SILENCES = 8
# How the caveats begin that say a total is not what was paid, as when it leaves out calls.
_SHORTFALLS = (
    *("Too low", "May be too low", "Unpriced: ", "Left out of the period", "Not read", "Rejected"),
    *("Not understood", "Part of the logs", "Simulated"),
)


def intake_summary(ingest: Intake) -> str:
    parts = [f"Read {plural(ingest.files, 'file')}"]
    if ingest.skipped_files:
        parts.append(f"skipped {ingest.skipped_files:,}")
    if ingest.rejected:
        parts.append(f"rejected {plural(ingest.rejected, 'record')}")
    added = from_history(ingest.gone_requests, ingest.gone_usd, ingest.gone_files)
    return " ".join([", ".join(parts) + ".", *added])


def records_summary(ingest: Intake) -> str:
    kinds = {
        "billed call": ingest.stored,
        "repeat": ingest.duplicates,
        "unbilled call": ingest.unbilled,
        "other record": ingest.ignored,
        "rejected record": ingest.rejected,
    }
    parts = [plural(number, noun) for noun, number in kinds.items() if number]
    return f"{plural(ingest.records, 'record')}: {series(parts, 'and')}." if parts else ""


def from_history(requests: int, cost_usd: float, files: int) -> list[str]:
    """One sentence, or none."""
    calls = f"{plural(requests, 'call')} ({usd(cost_usd)})"
    return [f"The ledger adds {calls} from {plural(files, 'file')} now gone."] * bool(requests)


def fields_taken(ingest: Intake) -> list[str]:
    return [_fields(each) for each in ingest.fields[:_SHOWN_FIELD_SETS]]


def _fields(found: Fields) -> str:
    paths = {
        "response": found.response,
        "request": found.request,
        "time": found.timestamp,
        "conversation": found.session,
    }
    taken = (
        f"{role} from {'the record itself' if path == '.' else f'`{path}`'}"
        for role, path in paths.items()
        if path
    )
    lacking = " or ".join(role for role, path in paths.items() if not path)
    return (
        f"In {plural(found.files, 'file')}, took the {', '.join(taken)}"
        + (f"; found no field for the {lacking}" if lacking else "")
        + ". --format can name others."
    )


def missing(silences: Sequence[Silence], quote: Quote = str) -> list[str]:
    """Returns the sentences that say whose calls a total may lack."""
    return [f"{effect}: {what}" for effect, what in gaps(silences, quote)]


def missing_in_brief(silences: Sequence[Silence]) -> list[str]:
    """Returns `missing` as one line for each state."""
    lines = []
    for state, effect, what in (
        ("stale", "Too low", "no newer export from {}"),
        ("silent", "May be too low", "{} went silent"),
    ):
        if own := [each for each in silences if each.state == state]:
            lines.append(f"{effect}{_by(own)}: {what.format(first_few([e.name for e in own], 1))}.")
    return lines


def gaps(silences: Sequence[Silence], quote: Quote = str) -> Iterator[tuple[str, str]]:
    """Yields what each kind of silence does to a total, and whose it is."""
    if stale := [each for each in silences if each.state == "stale"]:
        yield (
            f"Too low{_by(stale)}",
            f"no newer export has arrived from {_dated(stale, 'made', quote)}. "
            "See whether the job that makes it still runs.",
        )
    for is_source, remedy in (
        (True, "See whether those logs still arrive."),
        (False, "They may be away, or their logs may no longer arrive."),
    ):
        same = (each for each in silences if (each.kind == "source") == is_source)
        if silent := [each for each in same if each.state == "silent"]:
            names = _dated(silent, "last call", quote)
            yield f"May be too low{_by(silent)}", f"{names} went silent. {remedy}"


def beside_total(silences: Sequence[Silence], quote: Quote = str) -> list[str]:
    """Returns the sentences of `missing`, and one on the silences that leave the total whole."""
    sentences = missing(silences, quote)
    if away := [each for each in silences if each.state == "away"]:
        names = _dated(away, "last call", quote)
        sentences.append(f"Away, with an export that is up to date: {names}.")
    return sentences


def sorted_warnings(
    warnings: Sequence[str], silences: Sequence[Silence]
) -> tuple[list[str], list[str]]:
    """Returns those that say the total lacks something, and the others. Silences are in neither."""
    said = missing(silences)
    rest = [each for each in warnings if each not in said]
    shortfalls = [each for each in rest if each.startswith(_SHORTFALLS)]
    # One example of each kind is enough beside the total.
    kinds = {each.partition(":")[0]: each for each in reversed(shortfalls)}
    first = [each for each in shortfalls if each in kinds.values() or each.startswith("Too low")]
    return first, [each for each in rest if each not in first]


def _dated(silences: Sequence[Silence], what: str, quote: Quote) -> str:
    def day(each: Silence) -> date | None:
        return each.exported_on if each.state == "stale" else each.last_day

    names = [f"{quote(e.name)} ({what} {day_range(day(e), day(e))})" for e in silences]
    return first_few(names, _SHOWN_SILENCES)


def _by(silences: Sequence[Silence]) -> str:
    usual_usd = fsum(each.usual_usd for each in silences)
    return f", by an estimated {usd(usual_usd)}" if usual_usd >= LEAST_SHOWN_USD else ""
