"""The setting or code change that puts a policy into force.

A client's settings are in clients/. The request fields are those of Anthropic's and OpenAI's APIs.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field, structs

from cachelens.clients.levers import Lever, Levers, SizeLever
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.replay.policy import Policy
from cachelens.core.lifetimes import LONG_RETENTION_SECONDS, LONG_TTL_SECONDS
from cachelens.core.units import count, duration, plural
from cachelens.replay.request_code import as_fields, explicit_mark, retention_name
from cachelens.replay.snippets import Setting, Snippet, snippets
from cachelens.replay.workloads import ModelUse, Workload
from cachelens.settings_files.layers import Model

_SEE_ENDPOINTS = "`cachelens analyze PATH` gives the change for each endpoint."


class HowTo(Struct):
    note: str  # all of it, where there is no setting
    settings: list[Setting] = field(default_factory=list)
    levers: list[Lever] = field(default_factory=list)  # that those belong to

    def in_file(self, usual: str, other: str) -> "HowTo":
        moved = [structs.replace(e, file=other) if e.file == usual else e for e in self.settings]
        return structs.replace(self, settings=moved)

    @property
    def snippets(self) -> list[Snippet]:
        return snippets(self.settings)

    @property
    def sentence(self) -> str:
        places = (f"In {each.file}: {each.text}" for each in self.snippets)
        return " · ".join(filter(None, (*places, self.note)))


def describe(policy: Policy) -> str:
    """In the imperative, with no full stop."""
    text = " and ".join(_steps(policy)) or "change nothing"
    return text[0].upper() + text[1:]


def _steps(policy: Policy) -> Iterator[str]:
    if policy.model:
        yield f"switch to {policy.model}"
    if policy.mends_shared_prompt:
        yield "cache each endpoint's shared prompt"
    if policy.caching is False:
        yield "turn caching off"
    if policy.ttl_seconds:
        yield f"use the {'1-hour' if policy.ttl_seconds == LONG_TTL_SECONDS else '5-minute'} cache"
    if policy.retention_seconds:
        is_long = policy.retention_seconds == LONG_RETENTION_SECONDS
        yield f"use the {'12-hour' if is_long else '30-minute'} cache"
    if policy.keepalive_seconds:
        yield f"keep the cache warm for {duration(policy.keepalive_seconds)} after a call"
    if policy.window_pairs is not None:
        yield f"send only the last {plural(policy.window_pairs, 'exchange')}"
    if policy.step_tokens:
        yield "cut the prompt to {} tokens when it passes {}".format(
            *map(count, policy.step_tokens)
        )
    if policy.compact_tokens is not None:
        yield f"compact at {count(policy.compact_tokens)} tokens"
    if policy.idle_tokens is not None:
        yield f"compact idle sessions above {count(policy.idle_tokens)} tokens"
    for tools, tokens in policy.output_limits:
        whose = {"*": "tool", "mcp__*": "MCP"}.get(tools, tools)
        yield f"limit {whose} results to {count(tokens)} tokens"


def how_to(policy: Policy, workload: Workload, models: Sequence[ModelUse] = ()) -> HowTo | None:
    """None where the client offers no way to do all of it. `models` are those in use."""
    if not workload.is_agent:
        return HowTo(" ".join(_in_own_code(policy, workload)))
    pulled = list(_pulled(policy, workload))
    if not all(lever for lever, _ in pulled):
        return None
    if not pulled:
        return HowTo("It is already so.")
    return _set(workload, [(lever, given) for lever, given in pulled if lever], models)


def how_to_end(cause: str, workload: Workload) -> HowTo | None:
    """None where the user has no say in that cause of misses."""
    levers = workload.levers
    if lever := levers.causes.get(cause):
        found = _set(workload, [(lever, None)])
        found.note = f"{found.note} Or, in the code that calls it: {CAUSES[cause].fix}".strip()
        return found
    if not workload.is_agent:
        return HowTo(CAUSES[cause].fix)
    if cause == "cache_not_requested" and levers.caching_on and not workload.write_tokens:
        return _set(workload, [(levers.caching_on, None)])
    habit = CAUSES[cause].agent_fix
    return HowTo(habit) if habit else None


Pull = tuple[Lever | None, int | str | None]  # and the tokens or model that it is given


def _pulled(policy: Policy, workload: Workload) -> Iterator[Pull]:
    levers = workload.levers
    if policy.model:
        yield levers.model, policy.model
    if policy.caching is False:
        yield levers.caching_off, None
    if policy.ttl_seconds and policy.ttl_seconds != workload.ttl_seconds:
        lever = levers.long_ttl if policy.ttl_seconds == LONG_TTL_SECONDS else levers.short_ttl
        yield lever if workload.asks_for_cache else None, None
    if policy.keepalive_seconds:
        warming = levers.keepalive
        yield (
            warming if warming and 60 * warming.minutes == policy.keepalive_seconds else None,
            None,
        )
    if policy.is_window or policy.mends_shared_prompt or policy.retention_seconds:
        yield None, None
    for sized, tokens in _sizes(policy, levers):
        yield sized if sized and sized.accepts(tokens) else None, tokens


def _sizes(policy: Policy, levers: Levers) -> Iterator[tuple[SizeLever | None, int]]:
    if policy.compact_tokens is not None:
        yield levers.compact, policy.compact_tokens
    if policy.idle_tokens is not None:
        yield levers.idle, policy.idle_tokens
    limits = {each.tools.lower(): each for each in levers.limits}
    for tools, tokens in policy.output_limits:
        yield limits.get(tools.lower()), tokens


def _set(
    workload: Workload,
    pulled: Sequence[tuple[Lever, int | str | None]],
    models: Sequence[ModelUse] = (),
) -> HowTo:
    entries: list[tuple[str, Sequence[str], object]] = []
    notes, provider = [], models[0].provider if models else None
    for lever, given in pulled:
        file, key = lever.file or workload.levers.file, lever.key_for(workload.is_subagent)
        for name, value in lever.requires.items():
            entries.append((file, name.split("."), provider if value == "{provider}" else value))
        notes.append(lever.note)
        if lever.steps:
            notes.append(lever.steps.format(value=count(given) if type(given) is int else given))
        elif not (isinstance(lever, SizeLever) and isinstance(given, int)):
            entries.append((file, key, given or lever.value))
        elif "{" not in "".join(key):
            entries.append((file, key, lever.value_for(given)))
        else:
            for model in _models_above(given, lever, models):
                if (value := lever.value_for(given, str(model))) is not None:
                    entries.append((file, model.filled(key), value))
                else:
                    name = ".".join(model.filled(key))
                    notes.append(f"Set {name} in {file} to its window less {given}.")
    settings = [Setting.at(workload.source, *each) for each in entries if each[2] is not None]
    note = " ".join(filter(None, dict.fromkeys(notes)))
    return HowTo(note, settings, [lever for lever, _ in pulled])


def _models_above(tokens: int, lever: SizeLever, models: Sequence[ModelUse]) -> list[Model]:
    """Returns those whose prompts have passed this size, or by the client's default could."""
    found = set()
    for each in models:
        model = Model(str(each.provider), each.model)
        default_tokens = lever.tokens_for(lever.default_value, str(model)) or 0
        if max(each.largest_prompt_tokens, default_tokens) > tokens:
            found.add(model)
    return sorted(found)


def _in_own_code(policy: Policy, workload: Workload) -> Iterator[str]:
    endpoint = workload.endpoint
    if policy.model:
        yield f'Send "model": "{policy.model}".'
    if policy.caching is False:
        if workload.asks_for_cache or not workload.has_options:
            yield "Remove every cache_control marker from the requests."
        if workload.has_options:
            yield 'Send "prompt_cache_options": {"mode": "explicit"}, and mark no breakpoint.'
    elif policy.mends_shared_prompt:
        yield from endpoint.steps(policy.ttl_seconds) if endpoint else [_SEE_ENDPOINTS]
    elif policy.caching and endpoint and endpoint.is_explicit:
        yield endpoint.marking(policy.ttl_seconds)
    elif policy.caching:
        mark = explicit_mark("messages", policy.ttl_seconds)
        yield f"Mark the last message with {as_fields(mark)}."
    if policy.retention_seconds:
        ttl = retention_name(policy.retention_seconds)
        yield f'Send "prompt_cache_options": {{"ttl": "{ttl}"}}.'
    if policy.keepalive_seconds:
        yield "While idle, resend the last request just before it expires, with max_tokens 1."
    if policy.is_window:
        yield "Shorten `messages` in the code that builds the request."
    if policy.compacts:
        when = "At that size" if policy.compact_tokens is not None else "Before the cache expires"
        yield f"{when}, have the model summarize `messages`, and go on from the summary."
    if policy.output_limits:
        yield "Cut each tool result to that size before it joins `messages`."
