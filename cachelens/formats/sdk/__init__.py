"""What is recorded around a provider's SDK: its responses, and its traffic."""
