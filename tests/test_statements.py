"""On small logs, a run's time is DuckDB's planning. So the number of statements may only fall."""

import pytest

from cachelens.core.database import Database
from tests.conftest import analyze, logs_of
from tools.simulated.clients import Transcript
from tools.simulated.provider import Cache


@pytest.fixture
def sent(monkeypatch):
    """Each text that is sent to DuckDB. A script, such as a migration, is one."""
    texts = []

    def noting(method):
        def send(*arguments, **parameters):
            texts.append(arguments)
            return method(*arguments, **parameters)

        return send

    for name in ("_execute", "stream"):
        monkeypatch.setattr(Database, name, noting(getattr(Database, name)))
    return texts


def test_a_first_run_and_a_second_on_thirty_calls(sent):
    cache = Cache("x")
    calls = (cache.call(10 * n + 600 * (n > 20), 10_000 + 900 * n, 50) for n in range(30))
    logs = logs_of(Transcript().turns(*calls).records)
    report = analyze(logs, "--db", "ledger")
    assert (report["totals"]["requests"], report["totals"]["misses"]) == (30, 1)
    first = len(sent)
    analyze(logs, "--db", "ledger")
    assert 0 < first <= 148 and 0 < len(sent) - first <= 79
