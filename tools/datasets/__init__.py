"""Downloads the public data sets of `configs/jobs`, the benchmark and the tests. docs/scores.md credits them."""
