"""From paths or tables to frames: sources, shards, workers, parts."""
