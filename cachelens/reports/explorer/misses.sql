-- One row per miss in these sessions, or in none: the examples, and then the period's costliest.
SELECT key, json_array({columns}) AS names, rebilled_equivalents
FROM $selected
WHERE cause NOTNULL AND (is_independent OR session_id IN (FROM listed_names($sessions)))
ORDER BY
    public_id(request_id, key) IN (FROM listed_names($examples)) DESC,
    is_between(day, $since, $until) DESC, rebilled_usd DESC, rebilled_tokens DESC, key
LIMIT $limit
