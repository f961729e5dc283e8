"""The statistics that turn scores into decisions: calibration, thresholds, intervals and drift. None needs torch."""
