"""From frames to results: one module a question."""
