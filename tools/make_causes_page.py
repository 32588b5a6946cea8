"""Prints docs/causes.md from the definitions of the causes.

Usage: python -m tools.make_causes_page
"""

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.diagnosis.causes.definition import Cause

OPENING = """\
<!-- Generated from cachelens/conversation/diagnosis/causes/ by `make generated`. -->
# Causes and fixes

A miss gets one cause: the first that fits, roughly from the top. Others that fit are listed beside
it, and where ranges of its tokens were lost for different reasons it has [parts](costs.md#misses).
An expected cause is the price of something done on purpose, and is not counted as waste.

| Confidence | Meaning |
|---|---|
| `proven` | A diff of logged requests shows it, or a rule that suffices |
| `reported` | The provider said so |
| `likely` | A signal that predicts misses stands beside it |
| `unknown` | The miss is unexplained |

[Sources](sources.md#what-each-source-can-show) says which logs can show which cause.

| Cause | What happened | Fix in your own code | Fix in a coding agent |
|---|---|---|---|
"""


def _in_agent(cause: Cause) -> str:
    if cause.fix_for(is_agent=True) == cause.fix:
        return "The same."
    return cause.agent_fix or "None: the client decides."


def _in_own_code(cause: Cause) -> str:
    one_off = cause.endpoint_fix and f" For [one-off calls](endpoints.md): {cause.endpoint_fix}"
    return cause.fix + (one_off or "")


def page() -> str:
    return OPENING + "".join(
        f"| `{cause.name}`{' (expected)' * cause.is_expected} "
        f"| **{cause.title}.** {cause.explanation} | {_in_own_code(cause)} "
        f"| {_in_agent(cause)} |\n"
        for cause in CAUSES.values()
    )


if __name__ == "__main__":
    print(page(), end="")
