"""Sentences about cuts to the history."""

from collections.abc import Sequence

from cachelens.core.units import plural
from cachelens.sections.cuts import CutPayoff


def payoffs(cuts: Sequence[CutPayoff]) -> str:
    paid = sum(cut.has_paid for cut in cuts)
    return f"{paid:,} of {plural(len(cuts), 'cut')} paid for the rewrite before the thread ended."
