"""Many small logs in one run, because a run costs half a second however little it reads.

    RUN = SharedRun()          # one for a module
    PAUSED = RUN.add(records)  # or @RUN.scenario on a function that returns the files

    def test_a_pause():
        assert causes(PAUSED.report) == {"msg_01b": "idle_ttl"}

Each scenario gets a folder, and a mark on the ids in its JSON, so that two may use the same ids.
They can still meet through anything else that joins calls: equal messages, equal lines of a text
log, equal counts in a client's and a gateway's log, or an unknown model. Keep those apart.
"""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hypothesis import given, settings
from pytest import approx

import cachelens
from tools.simulated.clients import write_log

_ID = re.compile(rb'("(?:\w*[iI]d|base|requestRef)": ?"[^"]+)"')
_MARK = re.compile(r"~\d+~")
_COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def examples_of(strategy, count=100):
    """For a test that puts all its examples through one run, and then looks at each."""
    examples = []

    @settings(max_examples=count)
    @given(strategy)
    def note(example):
        examples.append(example)

    note()
    assert len(examples) == count
    return examples


class SharedRun:
    def __init__(self, marks_ids=True, **options):
        """`options` are those of `load`. Ids in CSV cannot be marked, and must differ as given."""
        self._marks_ids = marks_ids
        self._options = options
        self._scenarios = []

    def add(self, *files):
        """Each file is a list of records, or bytes."""
        self._scenarios.append([each if isinstance(each, bytes) else [*each] for each in files])
        return Scenario(self, len(self._scenarios) - 1)

    def scenario(self, make_files):
        return self.add(*make_files())

    @cached_property
    def reports(self):
        for number, files in enumerate(self._scenarios):
            for name, content in enumerate(files):
                mark = b"~%d~" % number if self._marks_ids else b""
                _write_marked(Path(f"scenarios/{number}/{name}.log"), content, mark)
        with cachelens.load("scenarios", timezone="UTC", **self._options) as logs:
            whole, requests = logs.analyze().to_dict(), logs.requests().to_dicts()
        summed = _totals(requests)
        assert summed == approx({name: whole["totals"][name] or 0 for name in summed})
        assert whole["ingest"]["rejected"] == len(whole["ingest"]["rejections"])
        return [_part(whole, requests, number) for number in range(len(self._scenarios))]


@dataclass(frozen=True)
class Scenario:
    run: SharedRun
    number: int

    @property
    def report(self):
        """The totals, misses, teams and rejections that `analyze` gives for these files."""
        report = self.run.reports[self.number]
        assert report["totals"]["requests"], f"no call was read: {report['ingest']}"
        return report


def _write_marked(path, content, mark):
    data = content if isinstance(content, bytes) else write_log(path, content).read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_ID.sub(rb'\1%s"' % mark, data))


def _totals(requests):
    names = (*_COUNTS, "cost_usd", "waste_usd")
    sums = {name: sum(request[name] or 0 for request in requests) for name in names}
    return sums | {"requests": len(requests)}


def _part(whole, requests, number):
    def own(rows):
        return [row for row in rows if Path(row["file"]).parent.name == str(number)]

    rejections = own(whole["ingest"]["rejections"])
    return {
        "totals": _totals(own(requests)),
        "misses": json.loads(_MARK.sub("", json.dumps(own(whole["misses"])))),
        "teams": [{"name": name} for name in {request["team"] for request in own(requests)}],
        "ingest": {"rejected": len(rejections), "rejections": rejections},
    }
