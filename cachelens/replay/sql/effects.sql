-- What some changes save, each as a signed sum of stored trials. A change has one row for its best
-- session, one for its lone calls, one for each week, and one for each of the `$sessions`.
WITH terms AS (
    SELECT unnest(from_json(
        $terms, '[{"change": "INTEGER", "workload": "UBIGINT", "trial_id": "UBIGINT", "sign": "TINYINT", "since": "DATE"}]'
    ), recursive := true)
),
sums AS MATERIALIZED (
    SELECT
        change, grouping(monday) = 0 AS is_week, monday, session_id, is_pooled,
        sum(picos) AS picos, sum(compactions) AS compactions,
        sum(picos * is_shown) AS shown_picos, sum(compactions * is_shown) AS shown_compactions
    FROM (
        SELECT
            change, date_trunc('week', day)::DATE AS monday,
            -- An endpoint's calls are independent, whatever session the log puts them in.
            savings.is_lone OR endpoint NOTNULL AS is_pooled,
            if(is_pooled AND session_id NOT IN (FROM listed_names($sessions)), NULL, session_id) AS session_id,
            sign * picodollars(usd) AS picos, sign * compactions AS compactions,
            (since IS NULL OR (day >= since) IS TRUE)::INTEGER AS is_shown
        FROM store.savings
        JOIN $selected ON key = savings.call_key
        JOIN terms ON terms.trial_id = savings.trial_id
            AND terms.workload = workload_id(source, team, agent_id, kind, endpoint)
    )
    GROUP BY GROUPING SETS ((change, monday), (change, session_id, is_pooled))
)
SELECT
    change,
    dollars(coalesce(sum(shown_picos) FILTER (is_week), 0)) AS saving_usd,
    coalesce(sum(shown_compactions) FILTER (is_week), 0) AS compactions,
    dollars(coalesce(max(picos) FILTER (NOT is_pooled), 0)) AS best_session_usd,
    dollars(coalesce(sum(picos) FILTER (is_pooled), 0)) AS pooled_usd,
    list((monday, dollars(picos), compactions) ORDER BY monday NULLS FIRST) FILTER (is_week) AS weeks,
    list((session_id, dollars(shown_picos))) FILTER (session_id IN (FROM listed_names($sessions))) AS sessions
FROM sums GROUP BY change
