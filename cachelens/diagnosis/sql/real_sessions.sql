-- One row per session id that repeats. Without a session, a gateway logs a random id per call.
CREATE OR REPLACE TABLE diagnosis.real_sessions AS
SELECT session_id FROM pricing.calls WHERE thread IS NULL GROUP BY session_id HAVING count(*) > 1
