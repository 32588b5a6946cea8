-- Whether a subagent's response stands in its parent's file and its own under different keys.
SELECT count(*) > 0
FROM (SELECT request_id, key FROM ledger.sightings WHERE vantage = 'echo' AND kind = 'call') AS echo
JOIN (SELECT request_id, key FROM ledger.sightings WHERE vantage = 'client' AND kind = 'call') AS own
    ON own.request_id = echo.request_id AND own.key != echo.key
