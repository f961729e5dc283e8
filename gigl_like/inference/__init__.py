"""Layer-wise inference, and writing results."""
