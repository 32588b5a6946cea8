UPDATE ledger_format SET version = 4;

ALTER TABLE files ADD COLUMN fields JSON;  -- where values were found by their shape or usual name
