"""Reads a database. Any but a folder is first copied to one, so that all are read by the same code."""
