-- One row for each of these calls whose request is known to differ from its predecessor's.
WITH differing AS (
    SELECT key, previous_key, spots -> 0 AS spot FROM results.calls
    WHERE key IN (FROM listed($keys)) AND json_array_length(spots) > 0
),
sides AS (SELECT key, unnest([key, previous_key]) AS side FROM differing),
holders AS (
    SELECT sides.key, unnest(request_file_ids) AS file_id FROM results.calls JOIN sides ON calls.key = side
)
SELECT key, spot, coalesce(list(DISTINCT path ORDER BY path) FILTER (is_present), []) AS paths
FROM differing LEFT JOIN holders USING (key) LEFT JOIN results.files USING (file_id)
GROUP BY key, spot
