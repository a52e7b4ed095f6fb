"""Schemas, and the steps from plain rows to paired, numbered frames."""
