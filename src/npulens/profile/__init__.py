"""Per-core counters and timelines, the same for a real board and a prediction."""
