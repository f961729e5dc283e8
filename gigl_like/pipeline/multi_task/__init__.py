"""The stages of a job of several tasks. Each task passes through those of an ordinary job, but for the loop."""
