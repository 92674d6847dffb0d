"""A module a question. Each takes `Costs` and returns a frame or a small record."""
