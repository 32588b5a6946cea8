"""The shape of a cause."""

from collections.abc import Callable, Mapping
from enum import Flag, IntEnum, auto

from msgspec import Struct, field

from cachelens.conversation.diagnosis.evidence import Evidence, Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.core.records import Confidence

Rule = Callable[[Pair], list[Found]]
# The evidence as a sentence, and its root: the text shared by all misses that one bug explains.
Words = tuple[str, str | None]


class Rank(IntEnum):
    """A miss gets the cause of the first rank that fits."""

    FRESH_START = auto()  # nothing that was cached could have been of use
    PROVIDER = auto()
    NOT_CACHED = auto()  # these exclude each other: only the first that fits counts
    USUAL = auto()  # the cache does no better on other calls
    EXPIRED = auto()  # the call would have missed whatever it changed
    PREFIX = auto()  # stronger evidence first
    DEPLOYMENT = auto()  # two may share one cache
    RESTART = auto()
    LOOKBACK = auto()
    # Of the rules in these two, only the first that fits counts, and only if no other rank does.
    FALLBACK = auto()
    LEFTOVER = auto()


class Trait(Flag):
    """What other stages need to know of a cause. SQL sees each as a macro: `is_expected(cause)`."""

    EXPECTED = auto()  # done on purpose, or part of how the cache works, so not waste
    SHORTENS_HISTORY = auto()
    DROPS_OLDEST = auto()  # messages, with no summary in their place
    RESETS_HISTORY = auto()  # what earlier calls added is no longer carried
    ONE_OFF_CUT = auto()  # later calls can pay back its rewrite
    REPLAYED = auto()  # a replay works it out from the policy, where it takes other causes as given
    RESTART = auto()  # beside a finer cause, the two are one event
    LAST_RESORT = auto()  # given when nothing else fits, so the user has nothing to change
    ROOT_STANDS_ALONE = auto()  # it says how often already, or is a remedy
    SPOILS_SHARED_PROMPT = auto()  # an endpoint ends all of these with one change


class Cause(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    explanation: str
    fix: str  # in the user's own code
    agent_fix: str | None = None  # a habit of a coding agent's user; None if they have no say
    endpoint_fix: str | None = None  # for independent calls, where it is another
    goal: str = ""  # heads the fix in a list of actions
    traits: Trait = Trait(0)
    rules: Mapping[Rank, Rule]
    wording: Mapping[str, Callable[..., Words]] = field(default_factory=dict)  # by evidence code

    @property
    def is_expected(self) -> bool:
        return Trait.EXPECTED in self.traits

    def has_fix(self, is_agent: bool) -> bool:
        """Whether `fix_for` gives something to do."""
        is_open = not is_agent or bool(self.agent_fix) or Trait.LAST_RESORT in self.traits
        return is_open and not self.is_expected

    def fix_for(self, is_agent: bool, is_endpoint: bool = False) -> str:
        if is_endpoint and self.endpoint_fix:
            return self.endpoint_fix
        if not is_agent or self.traits & (Trait.EXPECTED | Trait.LAST_RESORT):
            return self.fix
        return (
            self.agent_fix or "None: the client decides this. If a setting helps, the plan has it."
        )

    def evidence(self, confidence: Confidence, code: str, **values: object) -> Evidence:
        return Evidence(self.name, confidence, code, values)


def own_root(sentence: str) -> Words:
    """For evidence that is the same on every miss that its fault causes."""
    return sentence, sentence
