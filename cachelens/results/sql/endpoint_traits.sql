-- One row per endpoint, the costliest first: what all of its calls have in common, and its first
-- call that can still be read. The columns are those of endpoint_names.Traits.
WITH summed AS (
    SELECT
        endpoint, usd_sum(cost_usd) AS cost_usd,
        if(min(operation) = max(operation), min(operation), NULL) AS operation,
        list_sort(list_intersect(string_split(min(tags), ','), string_split(max(tags), ','))) AS tags,
        if(min(api_key) = max(api_key) AND count(api_key_id) > 0, min(api_key), NULL) AS key_alias,
        if(min(project) = max(project), min(project), NULL) AS project,
        arg_min(
            {
                tool_names: tool_names, hashes: opening_hashes, request_id: public_id(request_id, key),
                file_id: request_file_ids[1]
            },
            (NOT is_present, started_at, key)
        ) AS first
    FROM (SELECT *, labels ->> $tags AS tags FROM $chosen WHERE endpoint NOTNULL)
    GROUP BY endpoint
)
SELECT
    endpoint, operation, coalesce(tags, []) AS tags, key_alias, project, first.tool_names,
    first.hashes AS opening_hashes, first.request_id, if(is_present, path, NULL) AS path
FROM summed LEFT JOIN results.files ON file_id = first.file_id
ORDER BY cost_usd DESC, endpoint
