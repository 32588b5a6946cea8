-- Adds up whole picodollars, so that a total does not depend on the order of its rows.
CREATE OR REPLACE MACRO usd_sum(amount) AS sum((amount * 1e12)::BIGINT)::DOUBLE / 1e12;
CREATE OR REPLACE MACRO steady_sum(amount) AS coalesce(sum((amount * 1e3)::BIGINT)::DOUBLE / 1e3, 0);

CREATE OR REPLACE MACRO has_period() AS
    getvariable('start_seconds') NOTNULL OR getvariable('end_seconds') NOTNULL;
CREATE OR REPLACE MACRO is_in_period(seconds) AS coalesce(
    (getvariable('start_seconds') IS NULL OR seconds >= getvariable('start_seconds')::DOUBLE)
    AND (getvariable('end_seconds') IS NULL OR seconds < getvariable('end_seconds')::DOUBLE),
    false
);

-- One row per call of the chosen project and session.
CREATE OR REPLACE VIEW chosen AS
FROM diagnosed
WHERE (getvariable('project') IS NULL OR lower(project) = lower(getvariable('project')::VARCHAR))
    AND (getvariable('session') IS NULL OR session_id = getvariable('session')::VARCHAR);

-- One row per call of the report. Filtering comes after the diagnosis, so that the first call of
-- a period still has its predecessor.
CREATE OR REPLACE VIEW selected AS FROM chosen WHERE is_in_period(started_at);

CREATE OR REPLACE MACRO iso_time(seconds) AS
    strftime(make_timestamp(round(seconds * 1e3)::BIGINT * 1000), '%Y-%m-%dT%H:%M:%S.%gZ');

-- A call with no id in its log is named after its key.
CREATE OR REPLACE MACRO public_id(request_id, key) AS coalesce(request_id, printf('call_%016x', key));
