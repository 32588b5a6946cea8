-- Takes stored calls. Ranks have moved if files came or went.
INSERT INTO results.calls BY NAME
SELECT stored.* REPLACE (files.file_rank AS file_rank)
FROM shelved($file, $batches) AS stored JOIN ledger.files USING (file_id)
