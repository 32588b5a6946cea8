"""The call went to another cache."""

from cachelens.conversation.diagnosis.causes.definition import Cause, Rank, own_root
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair, differs


def _model_switch(pair: Pair) -> list[Found]:
    before, after = pair.previous.model_name, pair.current.model_name
    if not differs(before, after):
        return []
    return [MODEL_SWITCH.evidence("proven", "model", before=before, after=after)]


MODEL_SWITCH = Cause(
    name="model_switch",
    title="Model switched",
    explanation="Each model has its own cache, so the new one read the conversation from the "
    "start.",
    fix="Choose the model when a conversation starts, and give side tasks to a subagent.",
    agent_fix="Choose the model when a session begins. To change it, compact or start anew first.",
    goal="Keep one model per conversation",
    rules={Rank.FRESH_START: _model_switch},
    wording={"model": lambda before, after: own_root(f"model changed from {before} to {after}")},
)


def _provider_change(pair: Pair) -> list[Found]:
    before, after = pair.previous.route, pair.current.route
    if not differs(before, after):
        return []
    return [ROUTE_CHANGE.evidence("proven", "provider", before=before, after=after)]


def _deployment_change(pair: Pair) -> list[Found]:
    if not differs(pair.previous.deployment, pair.current.deployment) or _model_switch(pair):
        return []
    sides = pair.previous, pair.current
    before, after = (each.deployment_name or str(each.deployment)[:20] for each in sides)
    model = pair.current.model_name
    return [ROUTE_CHANGE.evidence("likely", "deployment", before=before, after=after, model=model)]


ROUTE_CHANGE = Cause(
    name="route_change",
    title="Sent to another provider or deployment",
    explanation="The call went to a provider or deployment that did not hold this conversation.",
    fix="Pin each conversation to one deployment.",
    agent_fix="Keep one provider for a whole session.",
    goal="Keep each conversation on one route",
    rules={Rank.PROVIDER: _provider_change, Rank.DEPLOYMENT: _deployment_change},
    wording={
        "provider": lambda before, after: (
            f"provider changed from {before} to {after}",
            f"calls alternate between {min(before, after)} and {max(before, after)}",
        ),
        "deployment": lambda before, after, model: (
            f"deployment changed from {before} to {after}",
            f"calls to {model} alternate between deployments",
        ),
    },
)
