"""What samplers make and models read: samples, blocks and batches."""
