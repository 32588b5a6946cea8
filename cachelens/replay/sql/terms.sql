-- One row per stored saving and change that it is a term of. See replayer._Sum.
SELECT
    change, session_id, date_trunc('week', day)::DATE AS monday,
    -- An endpoint's calls are independent, whatever session the log puts them in.
    savings.is_lone OR endpoint NOTNULL AS is_pooled,
    sign * picodollars(usd) AS picos, sign * compactions AS compactions,
    (since IS NULL OR (day >= since) IS TRUE)::INTEGER AS is_in_period
FROM store.savings
JOIN $selected ON key = savings.call_key
JOIN (
    SELECT unnest(from_json(
        $terms, '[{"change": "INTEGER", "workload": "UBIGINT", "trial_id": "UBIGINT", "sign": "TINYINT", "since": "DATE"}]'
    ), recursive := true)
) AS terms
-- With two conditions, DuckDB may join on the trial first, which thousands of teams share.
ON xor(workload, terms.trial_id) = xor(workload_id(source, team, "user", agent_id, kind, endpoint), savings.trial_id)
