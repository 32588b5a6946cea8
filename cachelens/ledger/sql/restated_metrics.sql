-- One row per sum from an agent's metrics that was made while calls of its session were logged.
-- With no session, those are the calls of its person in that agent, or of anyone if either is unknown.
WITH sums AS (
    SELECT
        key, min(started_at) AS since, max(answered_at) AS until,
        unnest(CASE
            WHEN session_id NOTNULL THEN [hash(session_id)]
            WHEN "user" NOTNULL THEN [hash(source, "user"), hash(source, labels ->> $user_id), hash(source, '')]
            ELSE [hash(source)]
        END) AS scope
    FROM ledger.apart WHERE is_metric(kind, vantage, answered_at)
    GROUP BY key, session_id, source, "user", labels
),
calls AS (
    SELECT DISTINCT
        unnest([
            hash(session_id), hash(source), hash(source, coalesce("user", '')),
            hash(source, coalesce(labels ->> $user_id, "user", ''))
        ]) AS scope,
        floor(coalesce(answered_at, started_at) / 60) * 60 AS ended_at
    FROM ledger.apart WHERE kind != 'event' AND NOT is_metric(kind, vantage, answered_at)
)
SELECT DISTINCT key
FROM (SELECT *, until + $slack_seconds AS latest FROM sums) AS sums
ASOF JOIN calls ON calls.scope = sums.scope AND calls.ended_at <= sums.latest
WHERE ended_at >= since - $slack_seconds
