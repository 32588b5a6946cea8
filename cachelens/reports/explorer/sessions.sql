-- One row per session: those that hold an example, and then the period's costliest.
WITH sessions AS (
    SELECT
        session_id, min(project) AS project, min(started_at) AS started_at, max(started_at) AS last_call_at,
        count(*) FILTER (is_request) AS requests,
        bool_or(is_between(day, $since, $until)) AS is_in_period,
        usd_sum(if(is_between(day, $since, $until), cost_usd, NULL)) AS period_usd,
        usd_sum(cost_usd) AS cost_usd, steady_sum(input_equivalents) AS input_equivalents,
        bool_or(cause NOTNULL AND public_id(request_id, key) IN (FROM listed_names($examples))) AS has_example
    FROM $selected WHERE NOT is_independent
    GROUP BY session_id
)
SELECT
    session_id, project, started_at, last_call_at, requests, is_in_period,
    row_number() OVER (ORDER BY is_in_period DESC, period_usd DESC, cost_usd DESC, input_equivalents DESC, session_id) AS rank,
    session_id IN (
        SELECT session_id FROM $chosen WHERE NOT $is_selected
    ) AS has_other_days
FROM sessions
ORDER BY has_example DESC, rank
LIMIT $limit
