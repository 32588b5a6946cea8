"""Whose calls a total lacks, in the terminal."""

from collections.abc import Sequence

from cachelens.render.terminal import Screen
from cachelens.sections.intake.silence import Silence
from cachelens.sections.intake.wording import beside_total


def show_silences(screen: Screen, silences: Sequence[Silence]) -> None:
    for sentence in beside_total(silences):
        screen.say(sentence, "yellow")
