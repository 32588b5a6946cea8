"""The durable record of every call that was ever read."""
