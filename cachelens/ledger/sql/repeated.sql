-- One row per key that several sightings were stored under. Behind a gateway there are few.
CREATE OR REPLACE TABLE ledger.repeated AS SELECT key FROM ledger.sightings GROUP BY key HAVING count(*) > 1
