"""Scores one request at a time: known nodes, new ones, their best destinations, and why."""
