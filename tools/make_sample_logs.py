"""Writes sample_logs/: three simulated weeks of a small company, with one cost incident.

From Tuesday 17 to Thursday 19 November 2026 the support bot has a timestamp in its system prompt.
Token counts come from a simulated cache; the texts are placeholders, far shorter than the counts.

Usage: python -m tools.make_sample_logs FOLDER
"""

import random
import sys
from pathlib import Path
from typing import Any

from tools.simulated import agents, gateway, sdk
from tools.simulated.clients import (
    PiSession,
    Record,
    Transcript,
    codex_rollout,
    orchestrator_lines,
    write_log,
)
from tools.simulated.provider import DAY, Cache, Usage, iso

SEED = 20261102
DAYS = range(21)
WORKDAYS = [day for day in DAYS if day % 7 < 5]
INCIDENT_DAYS = (15, 16, 17)
HOUR = 3600
SYSTEM = (
    "You answer questions for a parcel service. Be brief, and quote the policy. {}Policies follow."
)
TRIAGE_RULES = "".join(
    f"Rule {n}: a ticket about part {n} goes to desk {n % 7}.\n" for n in range(150)
)


def coding_session(rng: random.Random, day: int) -> Transcript:
    project = rng.choice(["storefront", "storefront", "warehouse"])
    transcript = Transcript(f"{rng.getrandbits(32):08x}-code-{day:02}", project)
    cache = Cache(f"code{day}", "claude-opus-5-5", minimum=512)
    at, prompt, usage = day * DAY + 9 * HOUR, 24_000, None
    for step in range(rng.randint(22, 30)):
        intact = None
        if usage and step % 5:
            size = rng.choice([300, 900, 5000])
            at, prompt = at + rng.randint(4, 40), prompt + usage.output + size
            transcript.result(at, usage, "." * (size // 50))
        else:
            at += rng.choice([40, 60, 90, 150, 240, 700, 1500])
            prompt += 60 + (usage.output if usage else 0)
            if step == 20 and day % 4 == 0:
                sizes = {"trigger": "manual", "preTokens": prompt}
                transcript.line("system", at, subtype="compact_boundary", compactMetadata=sizes)
                prompt, intact = 29_000, 24_000
            transcript.prompt(at)
        usage = cache.call(at, prompt, rng.randint(150, 700), intact)
        transcript.reply(
            usage, rng.choice(["Read", "Read", "Bash", "Grep"]) if step % 5 < 4 else None
        )
    return transcript


def support_conversation(rng: random.Random, day: int, number: int) -> list[Record]:
    cache = Cache(f"bot{day}c{number}")
    at, prompt = day * DAY + (8 + 2 * number) * HOUR, 40_000
    texts, payloads = [], []
    is_broken = day in INCIDENT_DAYS
    for turn in range(rng.randint(6, 9)):
        at, prompt = at + rng.randint(15, 120), prompt + rng.randint(150, 400)
        texts.append(f"Question {turn + 1} about parcel {rng.randint(10**5, 10**6)}: where is it?")
        usage = cache.call(at, prompt, rng.randint(80, 220), intact=0 if is_broken else None)
        system = SYSTEM.format(f"Time: {iso(at)}. " if is_broken else "")
        messages = gateway.conversation(system, texts)
        payloads.append(gateway.payload(usage, f"support-{day}-{number}", messages, team="support"))
        texts.append(f"Answer {turn + 1}: it is on its way.")
    return payloads


def voice_call(rng: random.Random, day: int) -> list[str]:
    """A history that grows to the cacheable minimum, and is then cut in steps."""
    cache = Cache(f"voice{day}", "claude-haiku-4-5", minimum=4096)
    at, prompt, turns, lines = day * DAY + 18 * HOUR, 206, 0, []
    for _ in range(45):
        intact = None
        if prompt > 6100:
            prompt, turns, intact = prompt - 8 * 190, turns - 8, 0
        lines += orchestrator_lines(cache.call(at, prompt, 66, intact), turns)
        at, prompt, turns = at + rng.randint(15, 70), prompt + rng.randint(160, 220), turns + 1
    return lines


def steady_calls(rng: random.Random, cache: Cache, start: float, prompt: int) -> list:
    calls = []
    for _ in range(8):
        start, prompt = start + rng.choice([20, 45, 80, 120]), prompt + rng.randint(400, 2500)
        calls.append(cache.call(start, prompt, rng.randint(150, 500)))
    return calls


def team_payloads(rng: random.Random, team: str) -> list[Record]:
    return [
        gateway.payload(usage, f"{team}-{day}", team=team)
        for day in DAYS[1::7]
        for usage in steady_calls(rng, Cache(f"{team}{day}"), day * DAY + 11 * HOUR, 15_000)
    ]


def classifier_lines(rng: random.Random) -> list[Record]:
    """One-off questions under a long prompt, with the only breakpoint on the question."""
    lines, at = [], 3.0 * DAY + 9 * HOUR
    for n in range(20):
        at += rng.randint(20, 120)
        usage = Usage(f"msg_01ticket{n}", at, input=3, write=2000 + rng.randint(5, 9), output=8)
        sent = sdk.request(TRIAGE_RULES, f"Part {n} came late.", marks="last")
        lines.append(sdk.line(usage, sent) | {"route": "/triage"})
    return lines


def recorded_chat(name: str, day: int) -> list[tuple[Usage, Record]]:
    cache, texts = Cache(name), [f"Turn {n} of a chat that {name} recorded." for n in range(5)]
    return [
        (cache.call(day * DAY + 30 * n, 1500 + 120 * n), sdk.request(SYSTEM, *texts[: 2 * n + 1]))
        for n in range(3)
    ]


def write_sdk_logs(rng: random.Random, folder: Path) -> None:
    write_log(folder / "classifier.jsonl.gz", classifier_lines(rng))
    entries = [
        sdk.har_entry(usage.at, sent, sdk.server_sent(sdk.message_events(usage)))
        for usage, sent in recorded_chat("har", 4)
    ]
    write_log(folder / "capture.har", [sdk.har(entries)])
    write_log(folder / "cassette.yaml", [sdk.cassette(recorded_chat("vcr", 8))])
    calls = [usage for usage, _ in recorded_chat("otel", 9)]
    spans = [sdk.span(usage.id, usage.at, sdk.genai(usage), parent="run") for usage in calls]
    spans.append(sdk.agent_span("run", calls))
    write_log(folder / "traces.jsonl", [sdk.otlp_batch([each]) for each in spans])


def write_agent_logs(rng: random.Random, folder: Path) -> None:
    """One short session of each further agent."""

    def calls(name: str, day: int, **cache: Any) -> list[Usage]:
        return steady_calls(rng, Cache(name, **cache), day * DAY + 15 * HOUR, 8000)

    usages = calls("gemini", 1, model="gemini-3.5-flash", is_automatic=True)
    chat = agents.GeminiChat(at=usages[0].at).turns(*usages)
    write_log(folder / "gemini-cli/atlas/chats/session-1.jsonl", chat.records)
    usages = calls("opencode", 3)
    session = agents.OpenCodeSession(at=usages[0].at).turns(*usages)
    agents.write_document(folder / "opencode/export.json", session.export())
    entries = [agents.cline_request(each) for each in calls("cline", 4)]
    agents.write_document(folder / "cline/tasks/1793977200000/ui_messages.json", entries, None)
    document = agents.cline_session("cline-1", calls("clinecli", 8))
    agents.write_document(folder / "cline/sessions/cline-1/cline-1.messages.json", document)
    usages = calls("roo", 10)
    entries = [agents.roo_request(each, request=f"<model>{each.model}</model>") for each in usages]
    agents.write_document(folder / "roo-code/tasks/roo-1/ui_messages.json", entries, None)
    usages = calls("copilot", 11)
    events = [
        agents.copilot_start("copilot-1", usages[0].at),
        agents.copilot_exit(usages[-1].at + 60, usages),
    ]
    write_log(folder / "copilot-cli/copilot-1/events.jsonl", events)


def main(folder: Path) -> None:
    rng = random.Random(SEED)
    for day in WORKDAYS:
        transcript = coding_session(rng, day)
        name = f"{transcript.common['sessionId']}.jsonl"
        write_log(folder / "claude-code" / name, transcript.records)
    for week in range(3):
        days = range(7 * week, 7 * week + 7)
        payloads = [p for day in days for n in range(6) for p in support_conversation(rng, day, n)]
        write_log(folder / "litellm" / f"payloads-week-{45 + week}.jsonl.gz", payloads)
        start = (7 * week + 2) * DAY + 14 * HOUR
        calls = steady_calls(rng, Cache(f"pi{week}"), start, 9000)
        session = PiSession(f"pi-{week}", start).turns(*calls)
        write_log(folder / "pi" / f"session-{week}.jsonl", session.records)
        cache = Cache(f"codex{week}", "gpt-5.5", ttl=600, is_automatic=True)
        rollout = codex_rollout(f"codex-{week}", steady_calls(rng, cache, start + HOUR, 12_000))
        write_log(folder / "codex" / f"rollout-{week}.jsonl", rollout)
    search, triage = (team_payloads(rng, team) for team in ("search", "triage"))
    rows = [gateway.spend_row(each, with_request=False) for each in search]
    write_log(folder / "litellm" / "spend.csv", [gateway.spend_csv(rows)])
    write_log(folder / "litellm" / "spans.jsonl", [gateway.otlp_batch([each]) for each in triage])
    write_log(folder / "voice.log", [line for day in DAYS[::3] for line in voice_call(rng, day)])
    write_sdk_logs(rng, folder / "sdk")
    write_agent_logs(rng, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
