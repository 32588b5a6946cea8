"""Simulated logs, for the samples, the tests and the benchmarks. Imports nothing of cachelens."""
