"""Planted logs for the plan. Prices are Sonnet 4.6's, in dollars per token."""

from dataclasses import replace

from tools.simulated.clients import Transcript
from tools.simulated.provider import Cache

READ, WRITE, LONG, INPUT, OUTPUT = 0.3e-6, 3.75e-6, 6e-6, 3e-6, 15e-6
LONG_TASK = [20_000, *[300_000] * 41]


def calls_of(prompts, gap=10, name="x", at=0, **cache):
    cache = Cache(name, **cache)
    return [cache.call(at + n * gap, prompt, 0) for n, prompt in enumerate(prompts)]


def one_task(calls, first_result="ok", transcript=None):
    """A prompt, and then a loop of tool calls."""
    transcript = transcript or Transcript()
    transcript.prompt(calls[0].at)
    for call, following in zip(calls, [*calls[1:], None], strict=True):
        transcript.reply(call, "Bash")
        if following:
            transcript.result(following.at, call, first_result if call is calls[0] else "ok")
    return transcript.records


def twice(calls, **common):
    """The task in two sessions, since a saving in one alone is not safe."""
    return [
        one_task([replace(e, id=e.id + name) for e in calls], "ok", Transcript(name, **common))
        for name in ("a", "b")
    ]


def settings_of(action):
    return {each["name"]: each["value"] for each in action["settings"]}


def planned(report):
    return [each for each in report["actions"] if each["is_in_plan"]]
