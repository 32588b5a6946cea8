"""Simulated logs of any size. Each writer takes a folder and a share of its full size."""

import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, islice
from pathlib import Path

from tools.simulated import agents, gateway, sdk
from tools.simulated.clients import Record, Transcript, orchestrator_lines, write_log
from tools.simulated.provider import Cache, Usage, iso

_FILLER = "The quick brown fox jumps over the lazy dog. "
_COPIED_ROWS = 10_000


def _conversations(calls: int, length: int) -> Iterator[tuple[str, int, Usage]]:
    """Session, turn and usage. One pause in forty outlasts the cache."""
    rng = random.Random(1)
    for number in range(-(-calls // length)):
        cache, at, prompt = Cache(f"c{number}"), number * 7.0, rng.randint(3000, 30_000)
        for turn in range(length):
            at, prompt = at + (900 if rng.random() < 0.025 else 20), prompt + rng.randint(200, 900)
            prompt = 20_000 if prompt > 180_000 else prompt
            yield f"session-{number}", turn, cache.call(at, prompt)


def _histories(calls: int) -> Iterator[tuple[Usage, list[str]]]:
    """Each call with the texts of its conversation so far."""
    texts: list[str] = []
    for session, turn, usage in _conversations(calls, 30):
        texts = [*texts, f"{session} is told {turn - 1}. {_FILLER * 15}"] if turn else []
        texts.append(f"{session} asks {turn}. {_FILLER * 15}")
        yield usage, texts


def _write(path: Path, lines: Iterator[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)


def transcripts(folder: Path, share: float, length: int = 100, calls: int = 100_000) -> None:
    """About 1 GB of Claude Code sessions."""
    transcript = Transcript()
    for session, turn, usage in _conversations(round(calls * share), length):
        transcript = transcript if turn else Transcript(session)
        transcript.reply(usage, tool="Read")
        transcript.result(usage.at + 5, usage, _FILLER * 200)
        if turn == length - 1:
            _write(folder / f"projects/shop/{session}.jsonl", map(json.dumps, transcript.records))


def gemini_chats(folder: Path, share: float, as_documents: bool = False) -> None:
    """1 GB at the 9 kB a call of the public chats. A line's result is logged twice."""
    chat = agents.GeminiChat()
    for session, turn, usage in _conversations(round(100_000 * share), 100):
        chat = chat if turn else agents.GeminiChat(session, usage.at)
        name = f"{usage.id}-0000-0000-000000000000"
        lag_tokens = min(usage.read, 2000) if turn % 2 else 0  # as often as in those chats
        read = usage.read - lag_tokens
        chat.reply(Usage(name, usage.at, usage.prompt - read, read, model="gemini-3-flash-preview"))
        chat.result(usage.at + 5, "read_file", _FILLER * (90 if as_documents else 100))
        if turn == 99:
            path = folder / f".gemini/tmp/shop/chats/{session}.json"
            if as_documents:
                agents.write_document(path, chat.document())
            else:
                write_log(path.with_suffix(".jsonl"), chat.records)


def opencode_database(folder: Path, share: float) -> None:
    """1 GB at the 25 kB a call of the public exports."""

    def sessions() -> Iterator[agents.OpenCodeSession]:
        session = agents.OpenCodeSession()
        for name, turn, usage in _conversations(round(40_000 * share), 100):
            session = session if turn else agents.OpenCodeSession(f"ses_{name}", usage.at)
            if not turn % 10:
                session.add("user", usage.at, [{"type": "text", "text": "Go on."}])
            session.reply(usage, agents.opencode_tool("read", _FILLER * 520))
            if turn == 99:
                yield session

    agents.write_opencode_database(folder / ".local/share/opencode/opencode.db", sessions())


def long_thread(folder: Path, share: float) -> None:
    """One thread of 100,000 calls."""
    transcripts(folder, share, length=round(100_000 * share))


def add_spend_rows(path: Path, rows_before: int, rows: int) -> None:
    """Copies of 10,000 rows, each under new ids and an hour after the one before."""
    payloads = (
        gateway.payload(usage, session, team="support")
        for session, _, usage in _conversations(_COPIED_ROWS, 20)
    )
    text = gateway.spend_csv([gateway.spend_row(each, False) for each in payloads])
    header, _, body = text.partition("\n")
    hours = set(re.findall(r"\d{4}-\d\d-\d\dT\d\d", body))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if rows_before else "w") as file:
        file.write("" if rows_before else f"{header}\n")
        for copy in range(rows_before // _COPIED_ROWS, (rows_before + rows) // _COPIED_ROWS):
            copied = body.replace("msg_01", f"msg_01r{copy}").replace("session-", f"s{copy}-")
            for hour in sorted(hours, reverse=True):
                later = datetime.fromisoformat(hour) + timedelta(hours=copy)
                copied = copied.replace(hour, later.isoformat(timespec="hours"))
            file.write(f"{copied}\n")


def _payloads(calls: int) -> Iterator[Record]:
    for usage, texts in _histories(calls):
        yield gateway.payload(usage, None, gateway.conversation(_FILLER * 200, texts))


def payloads(folder: Path, share: float) -> None:
    """2 GB of LiteLLM payloads with their messages and no session ids, in one JSON array."""
    records = enumerate(_payloads(round(62_000 * share)))
    lines = (("," if number else "[") + json.dumps(each) for number, each in records)
    _write(folder / "payloads.json", chain(lines, ["]"]))


def payloads_in_two(first: Path, later: Path, calls: int, later_calls: int) -> None:
    """Such payloads as JSON Lines. The later ones follow the first in time."""
    lines = map(json.dumps, _payloads(calls + later_calls))
    _write(first, islice(lines, calls))
    _write(later, lines)


def text_log(folder: Path, share: float) -> None:
    """1 GB of an application's output, in which one line in fifty is about a call."""
    noise = "\n".join([f"2026-11-02 09:00:00,000 INFO worker [queue] {_FILLER}Done."] * 100)

    def lines() -> Iterator[str]:
        for session, turn, usage in _conversations(round(102_000 * share), 40):
            yield noise
            yield from orchestrator_lines(replace(usage, output=66), turn, session)

    _write(folder / "voice.log", lines())


def _independent_calls(calls: int) -> Iterator[tuple[Usage, Record]]:
    """To 100 endpoints, a third each with a timestamp, a misplaced breakpoint or no flaw. One call
    in ten has a prompt of its own, made of the same sentences."""
    rng = random.Random(1)
    sentences = [f"Rule {n}: {_FILLER}\n" for n in range(2000)]
    prompts = ["".join(rng.sample(sentences, 100)) for _ in range(100)]
    for number in range(calls):
        endpoint, at = rng.randrange(100), number * 0.5
        system, marks = prompts[endpoint], "system"
        usage = Usage(f"msg_01n{number}", at, input=20, write=1400, output=9)
        if number % 10 == 0:
            system = "".join(rng.sample(sentences, 100))
        elif endpoint % 3 == 0:
            system = f"It is {iso(at)}.\n{system}"
        elif endpoint % 3 == 1:
            usage, marks = replace(usage, input=0, write=1420), "last"
        else:
            usage = replace(usage, read=1400, write=0)
        yield usage, sdk.request(system, f"Ticket {number}: {_FILLER}", marks=marks)


def independent_calls(folder: Path, share: float) -> None:
    """200,000 one-off calls with their requests, in an application's JSON Lines."""
    lines = (json.dumps(sdk.line(*each)) for each in _independent_calls(round(200_000 * share)))
    _write(folder / "calls.jsonl", lines)


def har(folder: Path, share: float) -> None:
    """1 GB of conversations with streamed replies, as a HAR file on one line."""

    def entries() -> Iterator[str]:
        for number, (usage, texts) in enumerate(_histories(round(30_000 * share))):
            reply = sdk.server_sent(sdk.message_events(usage))
            entry = sdk.har_entry(usage.at, sdk.request(_FILLER * 200, *texts), reply)
            yield "," * bool(number) + json.dumps(entry)

    opening, closing = sdk.har([], indent=None).split("[]")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "capture.har").open("w") as file:
        file.writelines(chain([f"{opening}["], entries(), [f"]{closing}"]))


SHAPES: dict[str, Callable[[Path, float], None]] = {
    each.__name__: each for each in (payloads, long_thread, text_log, independent_calls, har)
}
