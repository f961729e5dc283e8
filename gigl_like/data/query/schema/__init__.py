"""Finds what a config leaves out of its schema: keys, times, and the role of each column."""
