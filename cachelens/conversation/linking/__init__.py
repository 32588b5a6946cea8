"""Finds the call that each call continues."""
