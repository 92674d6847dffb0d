"""Why the cache missed, and what that cost."""
