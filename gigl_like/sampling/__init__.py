"""Draws neighbourhoods from the store."""
