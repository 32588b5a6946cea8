-- One row per spend row of a batch or a background call, with the id that other logs give it.
SELECT DISTINCT key, regexp_replace(request_id, '_(batch|background)_cost$', '') AS own_id
FROM ledger.apart
WHERE ends_with(request_id, '_cost') AND own_id != request_id
