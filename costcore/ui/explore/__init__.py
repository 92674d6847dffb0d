"""The pieces of the four pages that need no log."""
