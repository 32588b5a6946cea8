-- One row per id or former name of a team, user or key. `is_used` if a call has it for a name.
CREATE OR REPLACE TABLE results.spellings AS
WITH callers AS (
    SELECT team, "user", api_key, team_id, user_id, api_key_id, coalesce(max(started_at), 0) AS last_at
    FROM store.calls WHERE coalesce(team, "user", api_key) NOTNULL GROUP BY ALL
),
pairs AS MATERIALIZED (
    SELECT "column", name, id, max(last_at) AS last_at
    FROM (
        SELECT
            unnest(['team', 'user', 'api_key']) AS "column", unnest([team, "user", api_key]) AS name,
            unnest([team_id, user_id, api_key_id]) AS id, last_at
        FROM callers
    )
    WHERE name NOTNULL GROUP BY ALL
),
latest AS (
    SELECT "column", id, arg_max(name, (last_at, name)) AS name FROM pairs WHERE id != name GROUP BY ALL
),
spelled AS (
    SELECT "column", id AS spelling, name FROM latest
    UNION ALL
    SELECT "column", pairs.name, latest.name FROM pairs JOIN latest USING ("column", id)
),
-- A name that passed from one team to another stands for neither of them alone.
settled AS (
    SELECT "column", spelling, min(name) AS name FROM spelled GROUP BY ALL HAVING min(name) = max(name)
)
SELECT "column", spelling, name, ("column", spelling) IN (SELECT ("column", name) FROM pairs) AS is_used
FROM settled WHERE spelling != name
