-- One row per call that was logged before the watch began.
CREATE TABLE sections.earlier_calls AS SELECT key FROM results.calls
