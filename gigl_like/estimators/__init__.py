"""What can be fitted to a run and asked for predictions."""
