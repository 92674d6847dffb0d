"""Calls that were never made: conversations, history strategies, the prefix cache and token counts."""
