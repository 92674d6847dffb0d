"""Usage, counted once: read afresh from files, or kept in a workspace."""
