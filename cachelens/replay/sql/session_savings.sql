-- One row per change and session, of some sessions.
SELECT change, session_id, dollars(sum(picos * is_in_period))
FROM ({terms}) WHERE session_id IN (FROM listed_names($sessions))
GROUP BY ALL
