"""Price books, the rate table that they become, and the one query that multiplies tokens by rates."""
