-- One row per miss in these sessions: the examples, and then the costliest.
SELECT key, json_array({columns}) AS names, rebilled_equivalents
FROM $selected
WHERE cause NOTNULL AND session_id IN (FROM listed_names($sessions))
ORDER BY
    public_id(request_id, key) IN (FROM listed_names($examples)) DESC,
    rebilled_usd DESC, rebilled_tokens DESC, key
LIMIT $limit
