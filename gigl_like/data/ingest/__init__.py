"""Builds the store from tables. The files named `check_*` refuse data that would give a wrong result."""
