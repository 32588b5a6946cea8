-- One row per model of each selected session for which the client states its own sums.
SELECT
    session_id,
    model_name,
    max(started_at) AS last_at,
    [sum(input_tokens), sum(read_tokens), sum(write_tokens), coalesce(sum(output_tokens), 0)] AS counts
FROM results.calls
WHERE session_id IN (SELECT session_id FROM results.session_totals INTERSECT SELECT session_id FROM $selected)
GROUP BY session_id, model_name
ORDER BY last_at
