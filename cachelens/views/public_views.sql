-- The views of `cachelens sql` and the Python API, described in docs/sql-and-python.md.
-- Columns are only ever added. `copied` reads the rows of the query with that name in this folder.
CREATE VIEW requests AS FROM copied('requests');
CREATE VIEW misses AS FROM copied('misses');
CREATE VIEW sessions AS SELECT * EXCLUDE (is_daily, day) FROM copied('sums') WHERE NOT is_daily;
CREATE VIEW daily AS
SELECT * EXCLUDE (is_daily, session_id, project, team, "user", started_at, last_call_at)
FROM copied('sums') WHERE is_daily;
