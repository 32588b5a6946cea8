"""The store by itself, on a table whose bundle n has n rows."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.core.database import Database
from cachelens.results.shelves import Shelf
from cachelens.results.store import Store

DAMAGE = {
    "lose": Path.unlink,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "flip": lambda path: path.write_bytes(path.read_bytes().replace(b"1", b"2", 1)),
}


@pytest.fixture(scope="module")
def db():
    with closing(Database()) as database:
        yield database


def refresh(db, folder, bundles):
    """Returns the bundles that had to be worked out."""
    db.run("CREATE OR REPLACE TABLE rows (bundle UBIGINT, place INTEGER)")
    shelf = Shelf(db, "rows", folder)
    fresh = shelf.load(set(bundles))
    db.insert("rows", ({"bundle": bundle, "place": n} for bundle in fresh for n in range(bundle)))
    if fresh:
        shelf.add(fresh, "FROM rows")
    shelf.save()
    assert sorted(db.tuples(shelf.query)) == [(b, n) for b in sorted(bundles) for n in range(b)]
    return fresh


@given(st.lists(st.sets(st.integers(0, 9)), max_size=5))
@settings(max_examples=20)
def test_only_what_the_last_run_lacked_is_worked_out(db, runs):
    with tempfile.TemporaryDirectory() as folder:
        for before, bundles in zip([set(), *runs], runs, strict=False):
            assert refresh(db, Path(folder), bundles) == bundles - before


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["index", "*.parquet"])
def test_damage_makes_bundles_go_missing_and_no_row_wrong(db, tmp_path, damage, pattern):
    refresh(db, tmp_path, {10})
    refresh(db, tmp_path, {1, 10})
    for path in list(tmp_path.glob(pattern)):
        DAMAGE[damage](path)
    assert refresh(db, tmp_path, {1, 10}) == {1, 10}
    assert refresh(db, tmp_path, {1, 10}) == set()


def test_a_small_change_leaves_a_large_file_alone_and_files_stay_few(db, tmp_path):
    refresh(db, tmp_path, {5000})
    (large,) = tmp_path.glob("*.parquet")
    for last in range(1, 17):
        refresh(db, tmp_path, {5000, *range(1, last + 1)})
    assert large.exists() and len(list(tmp_path.glob("*.parquet"))) <= 5
    refresh(db, tmp_path, {1})
    assert not large.exists()


def test_rows_that_were_loaded_outlive_the_folder(db, tmp_path):
    refresh(db, tmp_path, {3})
    shelf = Shelf(db, "rows", tmp_path)
    shelf.load({3})
    Store(tmp_path).purge()
    assert len(db.tuples(shelf.query)) == 3


def test_the_parts_that_were_used_longest_ago_go_first(tmp_path):
    store = Store(tmp_path / "store").created()
    first, second = store.under("first").folder, store.under("second").folder
    for number in range(30):
        store.under(number)
        assert first.exists() and store.under("first").folder == first
    assert not second.exists() and len(list(store.folder.iterdir())) == 12


def test_a_purged_store_is_not_brought_back_by_a_report(tmp_path):
    store = Store(tmp_path / "store").created()
    part = store.under("options")
    store.purge()
    assert part.under("a section") == Store() and not store.folder.exists()
