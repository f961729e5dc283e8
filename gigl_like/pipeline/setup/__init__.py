"""The stages that turn a config into a run."""
