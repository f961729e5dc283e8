"""Reads the rows of a request to the values that ingest would give them, a cell at a time and with no database."""
