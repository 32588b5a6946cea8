-- One row per exported call that carries pieces of fingerprints.
CREATE OR REPLACE TABLE views.exported_pieces (position BIGINT, pieces VARCHAR[])
