"""The prepared graph on disk, and the fitted transforms that describe it."""
