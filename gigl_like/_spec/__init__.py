"""The task spec contract and its defaults."""
