"""Reads files of every format as tables, and their cells as numbers and times."""
