"""Which calls are diagnosed together, and when a bundle gets a new name."""

from contextlib import closing

import pytest

from cachelens.core.database import Database
from cachelens.ledger import merging
from cachelens.ledger.bundles import (
    PORTION_CALLS,
    conversations,
    find_bundles,
    portions,
    scope_digest,
)
from cachelens.ledger.scope import gather_sightings
from cachelens.ledger.store import prepare_ledger

CALL = {"file_id": 1, "line": 1, "source": "s", "vantage": "app", "kind": "call", "input_tokens": 1}
FIRST = CALL | {"key": 1, "session_id": "a", "thread": "t", "started_at": 1e9}
SECOND = CALL | {"key": 2, "session_id": "b", "thread": "u", "started_at": 1e9 + 7200}
WITH_MESSAGES = {"fingerprints": [{"offers": [5]}]}
ZEROS = "size_bytes read_bytes reader_version registry_version records repeats unbilled"
FILE = dict.fromkeys([*ZEROS.split(), "rejected", "modified_ns"], 0)
FILE |= {"is_current": True, "format": "f"}


@pytest.fixture(scope="module")
def db():
    with closing(Database()) as database:
        prepare_ledger(database, None)
        yield database


def bundles_of(db, *sightings, paths=("/logs/b",), is_on_disk=True, twins=()):
    db.run("DELETE FROM durable.files; DELETE FROM durable.sightings")
    db.insert("durable.files", (FILE | {"file_id": n, "path": p} for n, p in enumerate(paths, 1)))
    db.insert("durable.sightings", sightings)
    db.fill("ledger/sql/paths", ({"path": path, "is_on_disk": is_on_disk} for path in paths))
    gather_sightings(db, has_history=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "restated_calls", lambda *_: dict(twins))
        merging.identify_calls(db)
    return set(find_bundles(db))


@pytest.mark.parametrize(
    "tie",
    [
        {"session_id": "a"},
        {"thread": "t"},
        {"continues_thread": "t"},
        {"previous_key": 1},
        {"key": 1},
        WITH_MESSAGES,
        {"started_at": 1e9 + 1},
    ],
    ids=lambda tie: next(iter(tie)),
)
def test_calls_that_bear_on_each_other_or_began_together_are_one_bundle(db, tie):
    assert len(bundles_of(db, FIRST | WITH_MESSAGES, SECOND | tie)) == 1


def chat(call, number, **form):
    """Two calls of one session, the second of which continues the first by its messages."""
    opening = {"offers": [number], "system_end": [-1, 77, 0.9]} | form
    later = {"key": call["key"] + 10, "fingerprints": [{"offers": [number + 1], "seeks": [number]}]}
    return call | {"fingerprints": [opening]}, call | later


@pytest.mark.parametrize(
    ("first", "form", "bundles"),
    [
        ({}, {}, 2),
        ({}, {"seeks": [101]}, 1),
        ({"answered_at": 1e9 + 7201}, {}, 1),
        ({"answered_at": 1e9 + 7201, "cache_read_tokens": 9000}, {}, 2),
        ({"answered_at": 1e9 + 7201}, {"system_end": [-1, 78, 0.9]}, 2),
    ],
    ids=["apart", "continued", "raced", "the first was warm", "another prefix"],
)
def test_logged_messages_tie_only_the_conversations_that_meet(db, first, form, bundles):
    assert len(bundles_of(db, *chat(FIRST | first, 100), *chat(SECOND, 200, **form))) == bundles


def test_twins_are_one_bundle(db):
    assert len(bundles_of(db, FIRST, SECOND, twins={2: 1})) == 1


def test_a_bundle_keeps_its_name_until_something_of_its_own_changes(db):
    (name,), scope = bundles_of(db, FIRST), scope_digest(db)
    beside = bundles_of(db, FIRST, SECOND | {"file_id": 2}, paths=["/logs/b", "/logs/a"])
    assert name in beside and len(beside) == 2
    assert name not in bundles_of(db, FIRST | {"output_tokens": 1})
    assert name not in bundles_of(db, FIRST, paths=["/logs/c"])
    assert name not in bundles_of(db, FIRST, is_on_disk=False) and scope_digest(db) != scope
    assert bundles_of(db) == set() and scope_digest(db) != scope


def test_seeds_that_reach_each_other_are_one_conversation():
    bridges = [(9, 8), (7, 6), (8, 7), (3, 2), (6, 9), (5, 9)]
    assert conversations(bridges) == {6: 5, 7: 5, 8: 5, 9: 5, 3: 2}


def test_bundles_are_worked_on_in_order_of_time_and_never_split(db):
    (early,), (late,) = bundles_of(db, FIRST), bundles_of(db, SECOND)
    assert early < late
    half = PORTION_CALLS // 2
    sizes = {4: 3 * half, 2: half, 1: half, 3: 1, 5: 1}
    assert list(portions(sizes)) == [{1, 2}, {3}, {4}, {5}]
