"""What a task predicts."""
