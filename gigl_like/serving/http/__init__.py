"""`gigl-like serve`. It needs the `serve` extra."""
