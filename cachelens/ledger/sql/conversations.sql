-- One row per seed that is part of another seed's conversation.
CREATE OR REPLACE TABLE ledger.conversations (seed UBIGINT, conversation UBIGINT)
