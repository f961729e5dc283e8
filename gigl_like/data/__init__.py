"""From the user's tables to the store."""
