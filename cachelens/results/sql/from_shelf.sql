-- One row per stored call. Ranks have moved if files came or went.
SELECT shelved.* REPLACE (files.file_rank AS file_rank) FROM shelved JOIN ledger.files USING (file_id)
