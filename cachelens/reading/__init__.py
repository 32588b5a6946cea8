"""Runs a format over an input. Nothing here touches the ledger, so any executor can map it."""
