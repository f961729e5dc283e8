"""What a run writes: the model folder, the results, and how they are published."""
