"""Sentences about what to do."""

from cachelens.core.units import usd
from cachelens.sections.actions import Action

ACTIONS_NOTE = (
    "Savings are estimates: each change was replayed alone on these calls, so they do not add up. "
    "None drops context; cachelens whatif also prices changes that do."
)


def worth(action: Action) -> str:
    if action.saving_usd is None:
        return f"at most {usd(action.waste_usd)}, not replayed"
    return f"would {'likely ' * action.is_likely}have saved {usd(action.saving_usd)}"
