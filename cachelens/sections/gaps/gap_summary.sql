-- One row: the gaps between calls and their predecessors.
SELECT
    median(gap_seconds) AS median_seconds,
    median(gap_seconds) FILTER (cause = 'idle_ttl') AS median_expiry_seconds,
    coalesce(list_sort(list(DISTINCT cache_ttl_seconds) FILTER (cache_ttl_seconds NOTNULL)), [])
        AS ttl_seconds
FROM $selected
WHERE gap_seconds NOTNULL AND is_request
