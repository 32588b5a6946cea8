-- Takes the calls that were just diagnosed.
INSERT INTO results.calls BY NAME
SELECT calls.*, file_rank, batch
FROM diagnosis.calls
JOIN ledger.files USING (file_id)
JOIN (SELECT DISTINCT key, batch FROM ledger.due) USING (key)
