-- One row per call whose predecessor was inferred.
CREATE OR REPLACE TABLE links (key UBIGINT, previous_key UBIGINT, first_key UBIGINT);

-- Without a session, a gateway logs a random id per call. Only one that repeats means anything.
CREATE OR REPLACE TABLE real_sessions AS
SELECT session_id FROM calls WHERE thread IS NULL GROUP BY session_id HAVING count(*) > 1;
