"""Cuts a split into batches for each rank, ahead of their use."""
