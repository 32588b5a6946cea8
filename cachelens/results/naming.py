"""Gives each team, user and key one name: the latest that the logs have for its id.

A name can arrive long after its calls were stored, so it is put on as they are read.
"""

import json

from cachelens.core.callers import ID_LABELS
from cachelens.core.database import Database

_JOIN = """
LEFT JOIN (
    SELECT spelling, name FROM results.spellings WHERE "column" = '{0}' AND is_used
) AS of_{0} ON of_{0}.spelling = calls."{0}"
"""
_WITHOUT_IDS = json.dumps(dict.fromkeys(ID_LABELS.values()))


def name_callers(db: Database) -> list[tuple[str, str, str]]:
    """Defines `named_calls()`. Returns what it changes: the column, the spelling and the name."""
    db.create("results/sql/spellings", **ID_LABELS)
    changes = db.tuples(
        'SELECT "column", spelling, name FROM results.spellings WHERE is_used ORDER BY ALL'
    )
    # Most logs need no join, and every query would pay for one.
    columns = sorted({column for column, _, _ in changes})
    replaced = [
        f"nullif(json_merge_patch(coalesce(labels, '{{}}'), '{_WITHOUT_IDS}'), '{{}}') AS labels",
        *(f'coalesce(of_{each}.name, calls."{each}") AS "{each}"' for each in columns),
    ]
    db.run(
        f"CREATE OR REPLACE MACRO named_calls() AS TABLE SELECT calls.* REPLACE "
        f"({', '.join(replaced)}) FROM results.calls {''.join(map(_JOIN.format, columns))}"
    )
    return changes


def current_name(db: Database, column: str, given: str) -> str:
    """For an id or a former name, the name that reports show."""
    name: str | None = db.value(
        'SELECT min(name) FROM results.spellings WHERE "column" = $column '
        "AND is_named($given, spelling)",
        column=column,
        given=given,
    )
    return name or given
