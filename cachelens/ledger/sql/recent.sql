-- For `watch`: the calls that are new or may have changed, and those that they may continue.
CREATE OR REPLACE TABLE unsettled AS
SELECT key, session_id FROM sighted
WHERE file_id IN (SELECT file_id FROM scoped_files WHERE path IN (FROM changed_paths))
    AND key NOT IN (FROM settled);

CREATE OR REPLACE TABLE recent AS
FROM sighted WHERE kind != 'session_total' AND key IN (
    SELECT key FROM unsettled
    UNION ALL
    (
        SELECT key FROM sighted JOIN scoped_files USING (file_id)
        ORDER BY session_id IN (SELECT session_id FROM unsettled) DESC, modified_ns DESC, line DESC
        LIMIT 3000
    )
);

CREATE OR REPLACE VIEW seen AS FROM recent;
