"""The conversation was picked up again. That explains nothing if its request is unchanged."""

from cachelens.conversation.diagnosis.causes.definition import Cause, Rank, Trait
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair, differs


def _resume(pair: Pair) -> list[Found]:
    if pair.is_identical:
        return []
    before, after = pair.previous.client_version, pair.current.client_version
    if differs(before, after):
        return [RESUME.evidence("likely", "new_version", before=before, after=after)]
    return pair.logged("resume")


RESUME = Cause(
    name="resume",
    title="Session resumed",
    explanation="After a restart the client built the start of its prompt differently.",
    fix="Keep long sessions open, and upgrade the client between tasks.",
    agent_fix="Leave a long session open while you work on it, and upgrade between tasks.",
    goal="Restart sessions less often",
    traits=Trait.RESTART,
    rules={Rank.RESTART: _resume},
    wording={
        "new_version": lambda before, after: (f"resumed with client {after}, after {before}", None)
    },
)


def _branch(pair: Pair) -> list[Found]:
    if pair.is_identical:
        return []
    previous, current = pair.previous, pair.current
    if current.vantage == "client" and differs(previous.session_id, current.session_id):
        return [BRANCH.evidence("likely", "forked")]
    return pair.logged("branch")


BRANCH = Cause(
    name="branch",
    title="Rewind or fork",
    explanation="The conversation went on from an earlier point that was no longer cached.",
    fix="Rewind or fork soon, and to a recent turn.",
    agent_fix="Rewind or fork soon, and to a recent turn.",
    goal="Rewind and fork sooner",
    traits=Trait.RESTART,
    rules={Rank.RESTART: _branch},
    wording={"forked": lambda: ("the first call of a session forked from another", None)},
)
