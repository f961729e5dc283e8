"""Turns columns into a model's inputs."""
