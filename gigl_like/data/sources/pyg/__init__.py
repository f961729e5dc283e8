"""Turns PyG data into tables. Each attribute reaches a table, or is named in the log, or is refused."""
