"""Labels for the pauses between calls."""

from cachelens.core.units import duration


def gap_band(up_to_seconds: int | None, previous_bound_seconds: int | None) -> str:
    if up_to_seconds is None:
        return f"over {duration(previous_bound_seconds)}"
    return f"to {duration(up_to_seconds)}"
