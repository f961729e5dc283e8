"""The table of inputs that estimators other than the network learn from."""
