"""Gives each team, user and key one name: the latest that the logs have for its id.

A name can arrive long after its calls were stored, so it is put on as they are read.
"""

from cachelens.core.database import Database

_JOIN = """
LEFT JOIN (
    SELECT spelling, name FROM results.spellings WHERE "column" = '{0}' AND is_used
) AS of_{0} ON of_{0}.spelling = calls."{0}"
"""


def name_callers(db: Database) -> str:
    """Creates `results.calls`. Returns the name of the quickest relation with the same rows."""
    db.create("results/sql/spellings")
    columns = db.tuples('SELECT DISTINCT "column" FROM results.spellings WHERE is_used')
    names = ", ".join(
        f'coalesce(of_{each}.name, calls."{each}") AS "{each}"' for (each,) in columns
    )
    named = f"SELECT calls.* REPLACE ({names})" if columns else ""
    joins = "".join(_JOIN.format(each) for (each,) in columns)
    db.run(f"CREATE OR REPLACE VIEW results.calls AS {named} FROM store.calls {joins}")
    # Most logs need no renaming, and even a plain view adds two milliseconds to each query.
    return "results.calls" if columns else "store.calls"


def current_name(db: Database, column: str, given: str) -> str:
    """Returns the name that reports show for an id or a former name."""
    name: str | None = db.value(
        'SELECT min(name) FROM results.spellings WHERE "column" = $column '
        "AND lower(spelling) = lower($given)",
        column=column,
        given=given,
    )
    return name or given
