-- Whether a response stands in its own log and in a lesser copy under different keys.
SELECT count(*) > 0
FROM (SELECT request_id, key FROM ledger.sightings WHERE vantage = 'echo' AND kind = 'call') AS echo
LEFT JOIN (SELECT request_id, key FROM ledger.sightings WHERE vantage = 'client' AND kind = 'call') AS own
    USING (request_id)
WHERE own.key != echo.key OR request_id IS NULL
