"""The stored graph with rows added to it in memory, and the journal that keeps those rows."""
