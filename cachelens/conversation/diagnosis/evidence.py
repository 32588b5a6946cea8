"""What a rule or a diff found."""

from msgspec import Struct

from cachelens.core.records import Confidence, Finding


class Evidence(Struct, frozen=True, gc=False):
    """The cause's definition has the wording of each code, which takes the values by name."""

    cause: str
    confidence: Confidence
    code: str
    values: dict[str, object]


# What a reader attached to a call is stored in ledgers and exports, and so is already worded.
Found = Evidence | Finding
