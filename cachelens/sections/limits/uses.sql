-- One row per dated call of $source, in order. A limit is shared, so the selection only marks them.
SELECT
    started_at, session_id, project, route, cost_usd, input_equivalents,
    coalesce(waste_usd, 0) AS waste_usd,
    coalesce(if(is_expected, 0, rebilled_equivalents), 0) AS waste_equivalents,
    $is_selected AS is_selected
FROM results.calls
WHERE source = $source AND started_at NOTNULL
ORDER BY started_at, key
