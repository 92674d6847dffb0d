"""The questions of a cost review, a module each."""
