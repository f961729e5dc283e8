"""The job's config: reading, checking and writing it, and looking up the classes that it names."""
