"""The checks on data, by topic. Each is a short function that raises InputError with the cause and the remedy."""
