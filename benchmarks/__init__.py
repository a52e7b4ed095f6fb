"""Benchmarks. docs/performance.md says how to run them, and holds their current figures."""
