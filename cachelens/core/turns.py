"""What an application's count of exchanges says of two calls in a row."""

from cachelens.core.records import Finding
from cachelens.core.roots import CUT_ROOT, SLIDING_ROOT
from cachelens.core.units import plural


def starts_anew(before: int, after: int) -> bool:
    return after == 0 or (after == 1 and before > 1)


def follows(before: int, after: int) -> bool:
    """A jump means missing lines: nothing is claimed across it."""
    return after <= before + 1


def history_change(before: int, after: int) -> list[Finding] | None:
    if after > before:
        return None
    if after == before:
        evidence = f"the window stays at {plural(after, 'exchange')}, so the oldest was dropped"
        return [Finding("sliding_window", "proven", evidence, SLIDING_ROOT)]
    evidence = f"{plural(before - after, 'exchange')} dropped, {before} to {after}"
    return [Finding("history_cut", "proven", evidence, CUT_ROOT)]
