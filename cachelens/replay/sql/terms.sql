-- One row per stored saving and change that it is a term of. See replayer._Sum.
SELECT
    change, session_id, date_trunc('week', day)::DATE AS monday, is_pooled,
    sign * picodollars(usd) AS picos, sign * compactions AS compactions,
    (since IS NULL OR (day >= since) IS TRUE)::INTEGER AS is_in_period
FROM (
    SELECT
        session_id, day, usd, compactions,
        -- An endpoint's calls are independent, whatever session the log puts them in.
        savings.is_lone OR endpoint NOTNULL AS is_pooled,
        -- With two conditions, DuckDB may join on the trial first, which thousands of teams share. With this
        -- expression in the condition, it may compare all pairs.
        xor(workload_id(source, team, "user", agent_id, kind, endpoint), trial_id) AS term_id
    FROM store.savings JOIN $selected ON key = savings.call_key
)
JOIN (
    SELECT unnest(from_json(
        $terms, '[{"change": "INTEGER", "workload": "UBIGINT", "trial_id": "UBIGINT", "sign": "TINYINT", "since": "DATE"}]'
    ), recursive := true)
) ON term_id = xor(workload, trial_id)
