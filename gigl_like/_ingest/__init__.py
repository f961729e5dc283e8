"""Turns the user's tables into a store."""
