"""Explains an LLM bill from logs: where the money went and why the prompt cache missed."""
