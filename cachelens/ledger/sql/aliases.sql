-- One row per call of an agent's telemetry that another log of that agent names, with its key there.
-- A request of several passes is billed by those, so its event is left out.
SELECT alias_key, if(bool_or(kind = 'pass'), NULL, min(key))
FROM ledger.apart
WHERE alias_key != key AND alias_key IN (SELECT key FROM ledger.apart WHERE kind != 'event')
GROUP BY alias_key
