import bz2
import gzip
import json
import lzma
from pathlib import Path

import pytest

from cachelens.inputs import streams
from tests.conftest import analyze, counts, logs_of, run
from tests.scenarios import SharedRun
from tools.simulated.clients import Transcript
from tools.simulated.provider import Cache

RUN = SharedRun()


def lines(name="x"):
    cache = Cache(name)
    records = Transcript(name).turns(*(cache.call(10 * n, 2000 + n) for n in range(3))).records
    return [json.dumps(record).encode() + b"\n" for record in records]


def damaged(change):
    parts = lines()
    parts[3] = change(parts[3])
    return b"".join(parts)


DAMAGE = [
    (lambda line: line[:150] + b"\n", 2, 1),
    (lambda line: line[:150] + line, 3, 1),
    (lambda line: line[:-1], 3, 0),
    (lambda line: b"\0" * 5000 + line, 3, 0),
    (lambda line: b"\n \n" + line[:-1] + b"\r\n", 3, 0),
    (lambda line: line.replace(b"Done.", b"\\ud83d"), 3, 0),
    (lambda line: line.replace(b"shop", b"\\udc00\xff"), 3, 0),
    (lambda line: line.replace(b'"output_tokens": 100', b'"output_tokens": -1'), 2, 1),
    (lambda line: line.replace(b'"output_tokens": 100', b'"output_tokens": "x"'), 2, 1),
    (lambda line: line.replace(b'"output_tokens": 100', b'"output_tokens": 1e30'), 2, 1),
    # Newer Pythons nest as deep as the stack allows, which may be over 50,000 levels.
    (lambda line: line.replace(b'"Done."', b"[" * 10**6 + b"]" * 10**6), 2, 1),
]


@pytest.mark.parametrize(
    ("scenario", "requests", "rejected"),
    [(RUN.add(damaged(change)), *expected) for change, *expected in DAMAGE],
)
def test_damage_costs_only_the_damaged_record(scenario, requests, rejected):
    report = scenario.report
    assert counts(report)[0] == requests
    assert [each["line"] for each in report["ingest"]["rejections"]] == [4] * rejected


def test_unrelated_files_are_skipped_and_counted():
    logs_of(["# Notes", "usage: tool [options]"], [{"type": "event"}], [])
    Path("logs/picture.png").write_bytes(b"\x89PNG\0\0\0\rIHDR\0\0\1\0\0\0\1\0\x08\0")
    Path("logs/no-extension").write_bytes(gzip.compress(b"\xef\xbb\xbf" + b"".join(lines())))
    report = analyze("logs")
    assert (counts(report)[0], report["ingest"]["files"], report["ingest"]["skipped_files"]) == (
        3,
        1,
        4,
    )


@pytest.mark.parametrize(
    ("path", "words"), [("missing", "does not exist"), (".", "no billed calls")]
)
def test_nothing_to_read_is_one_line_that_says_what_was_expected(path, words):
    result = run("analyze", path)
    assert result.exit_code == 1 and len(result.stderr.splitlines()) == 1
    assert words in result.stderr and "expected" in result.stderr


def test_utf_16_is_named_as_the_cause():
    Path("log.txt").write_text("[s] usage: input=5\n", "utf-16")
    assert "UTF-16" in run("analyze", "log.txt").stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("--since", "soon"),
        ("--since", "01/02/2026"),
        ("--timezone", "Mars/Base"),
        ("--since", "2026-02-01", "--until", "2026-01-01"),
    ],
)
def test_a_senseless_option_is_a_usage_error(arguments):
    result = run("analyze", ".", *arguments)
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 1


def test_a_line_past_the_limit_costs_only_itself(monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 300_000)
    Path("log").write_bytes(damaged(lambda line: line.replace(b"Done.", b"x" * 900_000)))
    report = analyze("log")
    (rejection,) = report["ingest"]["rejections"]
    assert (counts(report)[0], rejection["line"]) == (2, 4) and "limit" in rejection["reason"]


def test_a_gzip_bomb_is_refused_and_a_cut_archive_keeps_its_start(monkeypatch):
    monkeypatch.setattr(streams, "UNPACKING_ALLOWANCE_BYTES", 1 << 20)
    Path("logs").mkdir()
    Path("logs/bomb.gz").write_bytes(gzip.compress(lines()[0] + b" " * (20 << 20)))
    Path("logs/cut.gz").write_bytes(gzip.compress(b"".join(lines()))[:-6])
    ingest = (report := analyze("logs"))["ingest"]
    assert counts(report)[0] == 3
    assert "times its size" in ingest["skipped"][0]["reason"]
    assert "cut off" in ingest["rejections"][0]["reason"]


def test_links_that_loop_or_dangle_and_unreadable_files_are_reported(monkeypatch):
    logs_of(["locked"])
    Path("logs/good").write_bytes(b"".join(lines()))
    for name, target in (("loop", "."), ("self", "self"), ("dangling", "nowhere")):
        Path("logs", name).symlink_to(target)
    opened = Path.open

    def refusing(path, *arguments, **options):  # permissions do not stop root
        if path.name == "0.log":
            raise PermissionError(13, "Permission denied", str(path))
        return opened(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    report = analyze("logs")
    names = [Path(each["file"]).name for each in report["ingest"]["unreadable"]]
    assert (counts(report)[0], names) == (3, ["0.log", "dangling", "loop", "self"])


def test_lines_that_end_in_cr_alone_are_named_as_the_cause():
    Path("log.txt").write_bytes(b"[s] usage: input=5\r[s] usage: input=6\r")
    assert "CR alone" in run("analyze", "log.txt").stderr


@pytest.mark.parametrize(
    "scenario",
    [RUN.add(kind.compress(b"".join(lines(kind.__name__)))) for kind in (streams.zstd, bz2, lzma)],
)
def test_other_archives_are_read_too(scenario):
    assert counts(scenario.report)[0] == 3


def test_a_suffix_says_nothing_and_a_cut_zstandard_archive_is_named():
    Path("logs").mkdir()
    Path("logs/plain.gz").write_bytes(b"".join(lines()))
    whole = streams.zstd.compress(b"".join(lines("y")))
    Path("logs/cut.zst").write_bytes(whole + whole[:20])
    report = analyze("logs")
    assert counts(report)[0] == 6 and "cut off" in report["ingest"]["rejections"][0]["reason"]
