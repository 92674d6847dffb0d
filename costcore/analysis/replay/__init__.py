"""What the same calls would have cost under other rules."""
