"""The training loop, and keeping ranks equal under Join."""
