"""Dated rates and cache rules per model."""
