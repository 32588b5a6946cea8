"""The part of a report that says what to do."""

from datetime import date

from msgspec import Struct, field

from cachelens.replay.aftermath import Aftermath
from cachelens.replay.snippets import Setting, Snippet


class CurvePoint(Struct):
    """The low end of a size's range, on all of the evidence."""

    trigger_tokens: int
    saving_usd: float
    compactions: int  # more than in the baseline
    is_chosen: bool


class Evidence(Struct):
    """A saving on all calls up to the period's end, where there are calls before the period."""

    since: date
    saving_usd: float
    low_usd: float
    high_usd: float


class PersonalSaving(Struct):
    name: str
    saving_usd: float
    evidence_usd: float  # on all calls up to the period's end


class Reach(Struct):
    """Whom an action concerns, in a report on several people."""

    is_for_all: bool  # who use that agent, through its managed settings
    gaining: list[PersonalSaving]  # the largest first
    losing: list[PersonalSaving]  # if it were set for them; the largest loss first
    in_force: list[str]  # those who have it already


class Person(Struct):
    name: str
    actions: list[str]  # the titles of the plan's actions that change their cost
    saving_usd: float  # by the whole plan
    waste_usd: float | None
    cost_usd: float | None


class Action(Struct):
    title: str
    change: str  # `snippets` and `note`, as one line
    saving_usd: float  # if nothing else were changed
    waste_usd: float | None = None  # what its cause cost
    policy: str | None = None
    cause: str | None = None
    is_likely: bool = False  # most of the cause's misses were inferred
    tradeoff: str = ""
    settings: list[Setting] = field(default_factory=list)
    snippets: list[Snippet] = field(default_factory=list)
    note: str = ""
    is_in_plan: bool = False
    doubt: str = ""  # why it is not in the plan, unless it is only too small
    added_usd: float = 0  # on top of the plan's larger actions
    low_usd: float = 0
    high_usd: float = 0
    evidence: Evidence | None = None
    compactions: int = 0
    curve: list[CurvePoint] = field(default_factory=list)
    aftermath: Aftermath | None = None  # of a compaction, as the replay takes it
    endpoint: str | None = None  # the id of the one that it is for
    finding: str = ""  # what varies there, or which conversations it is for
    code: str = ""  # Python, for the API that the logs show
    session_ids: list[str] = field(default_factory=list)  # the costliest of those conversations
    example_request_id: str | None = None  # a miss in them that it would end
    ttl_seconds: int | None = None  # the lifetime that it asks for; 0 is no caching
    reach: Reach | None = None


class Plan(Struct):
    saving_usd: float = 0
    cost_usd: float | None = None  # what the calls would have cost with it
    saving_share: float | None = None  # of what they did cost
    low_usd: float = 0
    high_usd: float = 0
    already_saved_usd: float = 0  # by the baseline, against the logs as they are
    evidence: Evidence | None = None


class ModelOption(Struct):
    title: str
    model: str
    replaces: str  # the costliest of those that it does
    is_same_tier: bool
    saving_usd: float
    saving_share: float | None  # of what the replaced models cost
    token_ratio: float  # the tokens that it makes of each logged one
    change: str
    settings: list[Setting]


class InForce(Struct):
    client: str
    name: str
    value: object
    since: date | None
    saved_usd: float | None  # up to the period's end; None where no replay can tell
    title: str
    file: str | None  # None if only the logs show it
    is_replaced: bool  # by an action of the plan
    undo: str
    people: list[str]  # who have it, in a report on several


class Ended(Struct):
    cause: str
    title: str
    since: date
    until: date
    waste_usd: float


class Advice(Struct, kw_only=True):
    plan: Plan = field(default_factory=Plan)
    actions: list[Action] = field(default_factory=list)
    in_force: list[InForce] = field(default_factory=list)
    ended: list[Ended] = field(default_factory=list)
    model_options: list[ModelOption] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)  # the largest saving first
