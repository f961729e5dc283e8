"""The command line, and the commands that are not a stage of the pipeline."""
