"""Times the real commands beside their peers, interleaved in one run. docs/performance.md has the method."""
