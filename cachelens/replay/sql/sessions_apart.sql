-- One row for each of these sessions whose savings are kept apart from those of others.
SELECT session_id FROM results.calls WHERE session_id IN (FROM listed_names($sessions))
GROUP BY session_id HAVING NOT is_lone(count(*), min(previous_key), min(endpoint))
