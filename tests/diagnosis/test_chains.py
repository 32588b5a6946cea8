"""Plain sessions are linked in SQL, and must come out as the general rule would have them."""

import random
from contextlib import closing

from msgspec import structs

from cachelens.conversation.linking.by_usage import Unlinked, link_by_usage
from cachelens.core.database import Database
from cachelens.diagnosis.threads import link_sessions

COLUMNS = (
    "key UBIGINT, session_id VARCHAR, started_at DOUBLE, answered_at DOUBLE, prompt_tokens INT, "
    "read_tokens INT, write_tokens INT, setup UBIGINT, file_rank INT, line BIGINT"
)


def session(rng, number):
    """Few sizes, so that counts often meet by chance."""
    prompt, sizes = rng.choice([0, 128, 192, 256]), [0]
    for turn in range(rng.randint(2, 6)):
        prompt = max(0, prompt + rng.choice([0, 0, 64, 64, 128, 128, 128, 10, -128]))
        read = min(prompt, rng.choice([*sizes, *sizes[-1:] * 4, rng.randrange(0, 700, 64)]))
        write = rng.choice([0, prompt - read, prompt - read, (prompt - read) // 2])
        sizes += [prompt - prompt % 128, read + write][:: rng.choice([1, -1])]
        answered_at = rng.choice([None, turn + 1.5] + [turn + 0.5] * 20)
        setup = rng.random() < 0.03
        yield Unlinked(
            10 * number + turn, str(number), turn, answered_at, prompt, read, write, +setup
        )


def test_the_shortcut_for_plain_sessions_changes_no_link():
    rng = random.Random(1)
    sessions = [list(session(rng, number)) for number in range(20_000)]
    expected = {
        (calls[after].key, calls[before].key)
        for calls in sessions
        for after, before in link_by_usage(calls).items()
    }
    with closing(Database()) as db:
        db.create("diagnosis/sql/links")
        db.run(f"CREATE TABLE diagnosis.unlinked ({COLUMNS})")
        db.insert("diagnosis.unlinked", (structs.asdict(c) for calls in sessions for c in calls))
        link_sessions(db)
        assert set(db.tuples("SELECT key, previous_key FROM diagnosis.links")) == expected
        plain = "SELECT session FROM diagnosis.chains GROUP BY 1 HAVING bool_and(is_plain)"
        assert 2000 < len(db.tuples(plain)) < 18_000
