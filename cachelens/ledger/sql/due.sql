-- One row per seed and file of the bundles that are to be merged.
CREATE OR REPLACE TABLE ledger.due AS FROM ledger.bundles WHERE bundle IN (FROM listed($bundles))
