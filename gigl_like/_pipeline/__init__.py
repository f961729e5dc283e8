"""The jobs that the commands run: prepare, train and infer."""
