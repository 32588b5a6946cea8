-- The number of unmatched calls in those threads of an application that are partly matched.
WITH app_calls AS (
    SELECT session_id, key, any_value(twin_key) IS NOT NULL AS is_matched
    FROM ledger.apart LEFT JOIN ledger.twins USING (key)
    WHERE vantage = 'app' AND source != 'sdk'  -- whose spans count as the others do
    GROUP BY session_id, key
)
SELECT count(*) FROM app_calls
WHERE NOT is_matched AND session_id IN (SELECT session_id FROM app_calls WHERE is_matched)
