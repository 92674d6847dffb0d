"""Errors whose message is written for the user and never quotes a prompt."""


class CostcoreError(Exception):
    """A request that cannot be met. The message names the cause."""


class UnreadableFile(CostcoreError):
    """A whole file is refused; the other files of the import still load."""


class BadRow(CostcoreError):
    """One row is skipped; the rest of its file still loads."""
