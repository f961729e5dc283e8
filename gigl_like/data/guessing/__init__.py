"""What the columns of a table seem to hold, where no config says. `init` and predictive queries both use it."""
